#include "tagger/rules/rules.h"

#include "tagger/base/text.h"

enum { WORDS_MAX = 4 };

static const struct {
    const char *keyword;
    const char *subject; /* the third word of a tag rule */
} syntax[] = {
    [RULE_TAG_FUNCTION] = {"tag", "function"},
    [RULE_TAG_LIBRARY] = {"tag", "library"},
    [RULE_TAG_THREAD] = {"tag", "thread"},
    [RULE_WRAPPER] = {"wrapper", NULL},
    [RULE_HOSTCALL] = {"hostcall", NULL},
    [RULE_ENDPOINT] = {"endpoint", NULL},
    [RULE_TIMER] = {"timer", NULL},
    [RULE_SPAN] = {"span", NULL},
    [RULE_PHASE] = {"phase", NULL},
    [RULE_FRAME] = {"frame", NULL},
    [RULE_REQUEST] = {"request", NULL},
    [RULE_ALLOCATOR] = {"allocator", NULL},
    [RULE_SUPPRESS] = {"suppress", NULL},
};

enum { KINDS = sizeof syntax / sizeof *syntax };

struct line {
    unsigned count;
    char words[WORDS_MAX][RULE_WORD_MAX + 1];
    const char *culprit; /* the word that an error is about */
};

/* The bytes of the blank at `at`: a space, a tab, or the no-break space that web pages paste. */
static size_t blank_length(const char *at, const char *end) {
    if (*at == ' ' || *at == '\t') return 1;
    return end - at >= 2 && memcmp(at, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

/* strcasecmp would follow the program's locale. */
static bool is_keyword(const char *word, const char *keyword) {
    while (*keyword && (*word | ('a' - 'A')) == *keyword) word++, keyword++;
    return !*word && !*keyword;
}

static const char *split(struct line *line, const char *at, const char *end) {
    while (at < end && *at != '#') {
        size_t blank = blank_length(at, end);
        if (blank) {
            at += blank;
            continue;
        }
        bool quoted = *at == '"';
        const char *start = at += quoted;
        while (at < end && (quoted ? *at != '"' : !blank_length(at, end))) at++;
        if (quoted && at == end) return "a quote is not closed";
        size_t length = (size_t)(at - start);
        at += quoted;
        if (!length && (line->count != 1 || !is_keyword(line->words[0], "allocator")))
            return "a word is empty";
        if (length > RULE_WORD_MAX) return "a word is longer than 255 bytes";
        if (line->count == WORDS_MAX) return "too many words; put one with spaces in double quotes";
        struct text word = TEXT_IN(line->words[line->count]);
        text_bytes(&word, start, length);
        line->count++;
    }
    return NULL;
}

enum boundary rule_boundary(const struct rule *rule) {
    if (*rule->glob != '@') return BOUNDARY_NONE;
    const char *name = rule->glob + 1;
    if (rule->kind == RULE_REQUEST && is_keyword(name, "fastcgi")) return BOUNDARY_FASTCGI;
    if (rule->kind == RULE_REQUEST && is_keyword(name, "http")) return BOUNDARY_HTTP;
    if (rule->kind == RULE_FRAME && is_keyword(name, "swap")) return BOUNDARY_SWAP;
    if (rule->kind == RULE_FRAME && is_keyword(name, "poll")) return BOUNDARY_POLL;
    return BOUNDARY_NONE;
}

static const char *understand(struct line *line, struct rule *rule) {
    bool tag = is_keyword(line->words[0], "tag");
    if (tag && line->count != 4) return "expected: tag NAME function|library|thread GLOB";
    line->culprit = line->words[tag ? 2 : 0];
    for (enum rule_kind kind = 0; kind < (enum rule_kind)KINDS; kind++) {
        if (!is_keyword(line->words[0], syntax[kind].keyword)) continue;
        if (tag && !is_keyword(line->words[2], syntax[kind].subject)) continue;
        if (kind == RULE_ALLOCATOR && (line->count != 2 || strpbrk(line->words[1], "*?[ ")))
            return "takes the one prefix of its malloc and free, such as my_, or \"\" for none";
        if (!tag && line->count != 2)
            return "takes one function name or glob; put one with spaces in double quotes";
        rule->kind = kind;
        text_copy(rule->tag, sizeof rule->tag, tag ? line->words[1] : "");
        text_copy(rule->glob, sizeof rule->glob, line->words[line->count - 1]);
        if (kind < RULE_HOSTCALL || *rule->glob != '@' || rule_boundary(rule)) return NULL;
        line->culprit = line->words[1];
        return "is not built in here; there are request @http, request @fastcgi, frame @swap "
               "and frame @poll";
    }
    return tag ? "is not function, library or thread"
               : "is not tag, wrapper, hostcall, endpoint, timer, span, phase, frame, request, "
                 "allocator or suppress";
}

static void fail(struct rules_error *error, unsigned line, const char *culprit, const char *why) {
    struct text text = TEXT_IN(error->text);
    error->line = line;
    if (culprit) {
        text_add(&text, "'");
        for (size_t i = 0; i < 64 && culprit[i]; i++)
            text_bytes(&text, culprit[i] >= ' ' && culprit[i] <= '~' ? &culprit[i] : "?", 1);
        text_add(&text, "' ");
    }
    text_add(&text, why);
}

static const char *add_line(struct rules *rules, struct line *line, const char *at,
                            const char *end) {
    const char *why = split(line, at, end);
    if (why || !line->count) return why;
    if (rules->count == RULES_MAX) return "more than 1024 rules";
    why = understand(line, &rules->rows[rules->count]);
    if (!why) rules->count++;
    return why;
}

bool rules_parse(struct rules *rules, const char *text, size_t length, struct rules_error *error) {
    if (length > RULES_FILE_MAX || memchr(text, '\0', length)) {
        fail(error, 0, NULL,
             length > RULES_FILE_MAX ? "larger than 1 MB" : "not UTF-8 text: it holds a zero byte");
        return false;
    }
    const char *end = text + length;
    bool good = true;
    for (unsigned number = 1; text < end; number++) {
        if (end - text >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
        const char *line_end = text;
        while (line_end < end && *line_end != '\n' && *line_end != '\r') line_end++;
        struct line line = {0};
        const char *why = add_line(rules, &line, text, line_end);
        if (why && good) fail(error, number, line.culprit, why);
        good &= !why;
        if (line_end == end) break;
        text = line_end + (end - line_end >= 2 && memcmp(line_end, "\r\n", 2) == 0 ? 2 : 1);
    }
    return good;
}

static void describe_word(struct text *text, const char *word) {
    const char *quote =
        strpbrk(word, " \t") || strstr(word, "\xc2\xa0") || *word == '#' || !*word ? "\"" : "";
    text_add(text, " ");
    text_add(text, quote);
    text_add(text, word);
    text_add(text, quote);
}

void rule_describe(const struct rule *rule, char *buffer, size_t size) {
    struct text text = text_in(buffer, size);
    text_add(&text, syntax[rule->kind].keyword);
    if (syntax[rule->kind].subject) {
        describe_word(&text, rule->tag);
        describe_word(&text, syntax[rule->kind].subject);
    }
    describe_word(&text, rule->glob);
}

bool rules_have(const struct rules *rules, enum rule_kind kind) {
    for (unsigned i = 0; i < rules->count; i++)
        if (rules->rows[i].kind == kind) return true;
    return false;
}

int rules_find(const struct rules *rules, enum rule_kind kind, const struct spellings *spellings,
               int from) {
    for (int i = from; i < (int)rules->count; i++)
        if (rules->rows[i].kind == kind && spellings_match(spellings, rules->rows[i].glob) >= 0)
            return i;
    return -1;
}

int rules_find_by_start(const struct rules *rules, const char *module, uint64_t start, int from) {
    char name[2 * RULE_WORD_MAX];
    struct text text = TEXT_IN(name);
    text_add(&text, module);
    text_add(&text, "+0x");
    text_hex_number(&text, start);
    for (int i = from; i < (int)rules->count; i++) {
        const struct rule *rule = &rules->rows[i];
        if (rule->kind == RULE_TAG_FUNCTION && strstr(rule->glob, "+0x") &&
            glob_matches(rule->glob, name))
            return i;
    }
    return -1;
}
