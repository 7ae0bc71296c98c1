#include "report/answers/check/budget.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "report/base/files.h"
#include "tagger/format/limits.h"

const struct budget_kind budget_kinds[GAUGE_COUNT] = {
    [GAUGE_PEAK] = {"peak", "[TAG=]SIZE", "the most that was held", UNIT_BYTES, NAME_OPTIONAL,
                    OF_PEAK},
    [GAUGE_LIVE] = {"live", "[TAG=]SIZE", "what is held at the end", UNIT_BYTES, NAME_OPTIONAL,
                    OF_HEAP},
    [GAUGE_GROWTH] = {"growth", "[TAG=]SIZE", "the rise between snapshots", UNIT_BYTES,
                      NAME_OPTIONAL, OF_HEAP | OF_HISTORY},
    [GAUGE_LOST] = {"lost", "[TAG=]SIZE", "what a scan for leaks found lost", UNIT_BYTES,
                    NAME_OPTIONAL, OF_HEAP | OF_LOST},
    [GAUGE_ALLOCS] = {"allocs", "[TAG=]N", "allocations in all", UNIT_COUNT, NAME_OPTIONAL,
                      OF_ALLOCS},
    [GAUGE_FRAME_ALLOCS] = {"frame-allocs", "N", "mean allocations per frame", UNIT_COUNT,
                            NAME_NEVER, OF_ALLOCS | OF_FRAMES},
    [GAUGE_REQUEST_ALLOCS] = {"request-allocs", "[NAME=]N", "mean allocations per request",
                              UNIT_COUNT, NAME_OPTIONAL, OF_ALLOCS | OF_REQUESTS | OF_REQUEST_HEAP},
    [GAUGE_REQUEST_LIVE] = {"request-live", "NAME=SIZE", "what requests of that name still hold",
                            UNIT_BYTES, NAME_NEEDED, OF_HEAP | OF_SCOPE_TAGS | OF_REQUEST_HEAP},
    [GAUGE_P99] = {"p99", "[PHASE=]TIME", "p99 of frames or requests, whichever ran", UNIT_NS,
                   NAME_OPTIONAL, OF_FRAMES | OF_REQUESTS},
    [GAUGE_FRAME_P99] = {"frame-p99", "[PHASE=]TIME", "p99 of frames", UNIT_NS, NAME_OPTIONAL,
                         OF_FRAMES},
    [GAUGE_REQUEST_P99] = {"request-p99", "[NAME=]TIME",
                           "p99 of requests, of a phase or of one name", UNIT_NS, NAME_OPTIONAL,
                           OF_REQUESTS},
    [GAUGE_ENTRY] = {"entry", "NAME=COST", "an entry point's mean cost per call", UNIT_NS,
                     NAME_NEEDED, OF_SCOPES},
    [GAUGE_ENTRY_P99] = {"entry-p99", "NAME=COST", "its p99", UNIT_NS, NAME_NEEDED, OF_SCOPES},
    [GAUGE_ENTRY_TOTAL] = {"entry-total", "NAME=COST", "its cost in all", UNIT_NS, NAME_NEEDED,
                           OF_SCOPES},
};

static char *trimmed(char *text) {
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') text[--length] = '\0';
    return text + strspn(text, " ");
}

static char *unquoted(char *text) {
    size_t length = strlen(text);
    if (length < 2 || *text != '"' || text[length - 1] != '"') return text;
    text[length - 1] = '\0';
    return text + 1;
}

/* Tabs, and the no-break spaces that web pages and spreadsheets paste. */
static void plain_spaces(char *text) {
    for (char *out = text; (*out = *text); out++, text++) {
        size_t extra = starts_with(text, "\u00a0") ? 1 : starts_with(text, "\u202f") ? 2 : 0;
        if (extra || *text == '\t') *out = ' ';
        text += extra;
    }
}

/* Where the name ends: at the last equals sign, after its quotes, or at a space; or NULL. */
static char *end_of_name(char *text, enum unit unit) {
    char *equals = strrchr(text, '=');
    char *quote = *text == '"' ? strrchr(text, '"') : NULL;
    if (equals && (!quote || equals > quote)) return equals;
    if (quote) return strchr(quote, ' ');
    if (strchr("0123456789+-.", *text) && !amount_parse(&(struct amount){0}, text, unit))
        return NULL;
    char *space = strchr(text, ' ');
    return space && strpbrk(space, "0123456789") ? space : NULL;
}

static const char *understand(struct budget *budget, char *text) {
    const struct budget_kind *kind = &budget_kinds[budget->gauge];
    char *end = end_of_name(text, kind->unit);
    if (end) {
        *end = '\0';
        const char *name = unquoted(trimmed(text));
        if (!*name) return "the name before `=` is empty";
        budget->name = name_of(name);
        text = end + 1;
    }
    if (kind->naming == (budget->name ? NAME_NEVER : NAME_NEEDED))
        return name_printf("%s takes %s", kind->word, kind->argument);
    return amount_parse(&budget->amount, unquoted(trimmed(text)), kind->unit);
}

bool budgets_add(struct budgets *budgets, const char *origin, const char *word, const char *text,
                 struct failure *failure) {
    struct budget budget = {.origin = origin};
    while (budget.gauge < GAUGE_COUNT && strcasecmp(word, budget_kinds[budget.gauge].word) != 0)
        budget.gauge++;
    if (budget.gauge == GAUGE_COUNT)
        return fail(failure, "%s: `%.64s` is no kind of budget; `heaptag check --help` lists them",
                    origin, word);
    if (budgets->count == BUDGETS_MAX)
        return fail(failure, "%s: more than %d budgets", origin, BUDGETS_MAX);
    char *copy = xstrdup(text);
    plain_spaces(copy);
    const char *fault = understand(&budget, trimmed(copy));
    free(copy);
    if (fault) return fail(failure, "%s: %.300s", origin, fault);
    *array_add(budgets) = budget;
    return true;
}

static void drop_comment(char *line) {
    bool quoted = false;
    for (char *at = line; *at; at++) {
        quoted ^= *at == '"';
        if (*at != '#' || quoted || (at != line && at[-1] != ' ')) continue;
        *at = '\0';
        return;
    }
}

/* A line may be pasted from a command, or written as a setting: "--peak 1g", "peak = 1g". */
static bool add_line(struct budgets *budgets, const char *origin, char *line,
                     struct failure *failure) {
    if (starts_with(line, "\ufeff")) line += strlen("\ufeff");
    plain_spaces(line);
    drop_comment(line);
    line = trimmed(line);
    if (!*line) return true;
    if (starts_with(line, "--")) line += 2;
    size_t length = strcspn(line, " =:");
    const char *text = line + length + strspn(line + length, " ");
    return budgets_add(budgets, origin, name_printf("%.*s", (int)length, line),
                       text + (*text == '=' || *text == ':'), failure);
}

static bool add_lines(struct budgets *budgets, const char *path, char *text,
                      struct failure *failure) {
    size_t before = budgets->count;
    for (unsigned number = 1; *text; number++) {
        char *line = text;
        char *end = line + strcspn(line, "\r\n");
        text = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        if (*line && !add_line(budgets, name_printf("%s:%u", path, number), line, failure))
            return false;
    }
    return budgets->count > before || fail(failure, "%s: there is no budget in it", path);
}

bool budgets_add_file(struct budgets *budgets, const char *path, struct failure *failure) {
    FILE *file = fopen(path, "re");
    if (!file) return fail(failure, "%s: %s", path, strerror(errno));
    char *text = xcalloc(BUDGET_FILE_MAX + 2, 1);
    size_t length = fread(text, 1, BUDGET_FILE_MAX + 1, file);
    bool good = false;
    if (ferror(file))
        fail(failure, "%s: %s", path, strerror(errno));
    else if (length > BUDGET_FILE_MAX)
        fail(failure, "%s: larger than 1 MB", path);
    else if (strlen(text) != length)
        fail(failure, "%s: not UTF-8 text: it holds a zero byte", path);
    else
        good = add_lines(budgets, path, text, failure);
    free(text);
    fclose(file);
    return good;
}
