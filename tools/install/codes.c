/* docs/codes.md, from the table of limits. */
#include <stdio.h>

#include "report/base/array.h"
#include "tagger/format/limits.h"
#include "tools/install/describe.h"

static void print_figures(unsigned figures) {
#define WORDS(name, words) {OF_##name, words},
    static const struct {
        unsigned figures;
        const char *words;
    } sets[] = {{OF_EVERYTHING, "everything"},
                {OF_ALL_HEAP, "all heap figures"},
                {OF_ALL_TIME, "all times"},
                FIGURES(WORDS)};
    const char *separator = " ";
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        if ((figures & sets[i].figures) != sets[i].figures) continue;
        printf("%s%s", separator, sets[i].words);
        figures &= ~sets[i].figures;
        separator = ", ";
    }
    fputs(" |", stdout);
}

void describe_codes(void) {
#define TEXT(name, code, text, ...) (text),
    static const char *const texts[] = {LIMITS(TEXT)};
    puts(
        "# Limit codes\n\n"
        "<!-- `make docs` writes this page from tagger/format/limits.h. -->\n\n"
        "Every answer lists what limited it, each with a stable code. The last four columns name "
        "the figures\nthat a limit undermines: the truth may be higher than a lower bound, may be "
        "lower "
        "than an upper\nbound, is near an estimate, and may be anything where it is unknown. Where "
        "they are empty, the\nfigures hold. A code that is not here comes from a newer heaptag, "
        "and "
        "makes everything unknown.\n\n"
        "| Code | Meaning | Lower bound | Upper bound | Estimate | Unknown |\n"
        "| --- | --- | --- | --- | --- | --- |");
    for (enum limit_id id = 0; id < LIMIT_COUNT; id++) {
        printf("| `%s` | %s |", limit_code(id), texts[id]);
        print_figures(limit_effects(id).lower_bound);
        print_figures(limit_effects(id).upper_bound);
        print_figures(limit_effects(id).estimate);
        print_figures(limit_effects(id).unknown);
        putchar('\n');
    }
}
