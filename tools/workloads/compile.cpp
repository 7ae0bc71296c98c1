// Something for a compiler to chew on: its stacks are deep, and few of them are alike.
#include <map>
#include <regex>
#include <string>

std::size_t count_words(const std::string &text) {
    std::map<std::string, int> seen;
    const std::regex word("[a-z]+");
    for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
        seen[at->str()]++;
    return seen.size();
}
