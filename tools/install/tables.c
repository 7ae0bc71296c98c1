/* The manual's reference tables, from the tables that the code runs on. In a page, each lies
 * between the lines "<!-- make docs: NAME -->" and "<!-- end -->". */
#include <stdio.h>
#include <string.h>

#include "report/base/array.h"
#include "report/commands/inquiry.h"
#include "report/mcp/tools.h"
#include "tagger/format/limits.h"
#include "tagger/format/refusals.h"
#include "tagger/rules/settings.h"
#include "tools/install/describe.h"

/* Plain text as a table's cell. Outside `quotes`, Markdown would take < and * for markup. */
static void print_cell(const char *text) {
    bool quoted = false;
    putchar(' ');
    for (; *text; text++) {
        if (*text == '`') quoted = !quoted;
        if (*text == '|' || (!quoted && strchr("<*", *text))) putchar('\\');
        putchar(*text);
    }
    fputs(" |", stdout);
}

static void print_cells(const char *const *cells) {
    putchar('|');
    while (*cells) print_cell(*cells++);
    putchar('\n');
}

#define ROW(...) print_cells((const char *const[]){__VA_ARGS__, NULL})

static bool is_a_setting(const struct flag *flag) {
    for (size_t i = 0; i < setting_count; i++)
        if (setting_table[i].flag && setting_table[i].help == flag->help) return true;
    return false;
}

static void print_flags(const struct command *command) {
    const struct flag *flag;
    bool settings = false;
    if (command_flag(command, 0)) puts("\n| Flag | Meaning |\n| --- | --- |");
    each_flag (flag, command) {
        if (is_a_setting(flag))
            settings = true;
        else if (flag->argument)
            ROW(name_printf("`--%s %s`", flag->name, flag->argument), flag->help);
        else
            ROW(name_printf("`--%s`", flag->name), flag->help);
    }
    if (settings) puts("\nEach [setting](settings.md) is a flag too.");
}

static void print_commands(void) {
    puts("| Command | Does |\n| --- | --- |");
    each_command (command)
        ROW(name_printf("[`%s`](#%s)", command->name, command->name), command->summary);
    each_command (command) {
        printf("\n## `%s`\n\n`heaptag %s [options]%s%s`\n", command->name, command->name,
               *command->operands ? " " : "", command->operands);
        /* The page explains TRACE once. */
        const char *end = strstr(command->details, TRACE_HELP) ?: strchr(command->details, '\0');
        const char *rest = *end ? end + strlen(TRACE_HELP) : "";
        const char *details =
            name_printf("%.*s%s", (int)(end - command->details), command->details, rest);
        size_t length = strlen(details);
        while (length && details[length - 1] == '\n') length--;
        if (length) printf("%.*s\n", (int)length, details);
        print_flags(command);
    }
}

static void print_settings(void) {
    puts("| Variable | Flag | Meaning (default) | Takes |\n| --- | --- | --- | --- |");
    for (const struct setting *row = setting_table; row < setting_table + setting_count; row++)
        ROW(name_printf("`%s`", row->variable), row->flag ? name_printf("`--%s`", row->flag) : "",
            row->help, row->takes);
}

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

static void print_codes(void) {
#define TEXT(name, code, text, ...) (text),
    static const char *const texts[] = {LIMITS(TEXT)};
    puts("| Code | Meaning | Lower bound | Upper bound | Estimate | Unknown |\n"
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

static void print_refusals(void) {
    puts("| `refused` | The function is not hooked because |\n| --- | --- |");
    for (unsigned refusal = REFUSED_NOT + 1; refusal < REFUSAL_COUNT; refusal++)
        ROW(name_printf("`%s`", refusal_code(refusal)), refusal_reason(refusal));
}

static void print_tools(void) {
    puts("| Tool | Other arguments | Does |\n| --- | --- | --- |");
    for (const struct tool *tool = tools; tool->name; tool++) {
        const char *list = "";
        for (const struct parameter *parameter = tool->parameters; parameter->name; parameter++)
            list = name_printf("%s%s`%s`", list, *list ? ", " : "", parameter->name);
        ROW(name_printf("`%s`", tool->name), list, tool->description);
    }
}

struct timed_call {
    const char *class, *name;
};

/* A row of the class's calls, each name once. They end with a zeroed one. */
static void print_class(const char *title, const char *class, const struct timed_call *calls) {
    const char *list = "";
    for (; calls->name; calls++) {
        const char *name = name_printf("`%s`", calls->name);
        if ((!class || strcmp(calls->class, class) == 0) && !strstr(list, name))
            list = name_printf("%s%s%s", list, *list ? ", " : "", name);
    }
    ROW(title, list);
}

static void print_hostcalls(void) {
#define HOSTCALL(symbol, name, type, parameters, class, ...) {#class, #name},
#define FORTIFIED HOSTCALL
#define BLOCKING HOSTCALL
#define FORTIFIED_BLOCKING HOSTCALL
    static const struct timed_call calls[] = {
#include "preload/wrap/hostcalls/blocking_table.h"
#include "preload/wrap/hostcalls/table.h"
        /* These are written by hand, in preload/wrap/process/spawn.c. */
        {"PROCESS", "posix_spawn"},
        {"PROCESS", "system"},
        {"PROCESS", "popen"},
        {0}};
    static const struct timed_call titles[] = {{"FILE", "`file`"},
                                               {"SOCKET", "`socket`"},
                                               {"BY_DESCRIPTOR", "`file` or `socket`"},
                                               {"WAIT", "`wait`"},
                                               {"LOCK", "`lock`"},
                                               {"LOCK_OR_WAIT", "`lock` in a record, else `wait`"},
                                               {"SLEEP", "`sleep`"},
                                               {"LOOKUP", "`lookup`"},
                                               {"PROCESS", "`process`"}};
    for (const struct timed_call *call = calls; call->name; call++) {
        size_t i = 0;
        while (i < COUNT_OF(titles) && strcmp(titles[i].class, call->class) != 0) i++;
        if (i < COUNT_OF(titles)) continue;
        fprintf(stderr, "describe: the class %s needs a title in " __FILE__ "\n", call->class);
        exit(EXIT_FAILURE);
    }
    puts("| Class | Calls |\n| --- | --- |");
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        print_class(titles[i].name, titles[i].class, calls);
}

static void print_clients(void) {
#define CLIENT_ROW(function, operation, ...) \
    { NULL, #operation }
    static const struct timed_call mysql[] = {
#include "preload/protocols/clients/rows/mysql.h"
        {0}};
    static const struct timed_call postgres[] = {
#include "preload/protocols/clients/rows/postgres.h"
        {0}};
    static const struct timed_call redis[] = {
#include "preload/protocols/clients/rows/redis.h"
        {0}};
    static const struct timed_call memcached[] = {
#include "preload/protocols/clients/rows/memcached.h"
        {0}};
    static const struct timed_call sqlite[] = {
#include "preload/protocols/clients/rows/sqlite.h"
        {0}};
    puts("| Class and library | Operations |\n| --- | --- |");
    print_class("`mysql`: libmariadb, libmysqlclient, libperconaserverclient", NULL, mysql);
    print_class("`postgres`: libpq", NULL, postgres);
    print_class("`redis`: libhiredis", NULL, redis);
    print_class("`memcached`: libmemcached", NULL, memcached);
    print_class("`sqlite`: libsqlite3", NULL, sqlite);
}

static bool print_named(const char *opening) {
    static const struct {
        const char *name;
        void (*print)(void);
    } tables[] = {{"commands", print_commands}, {"settings", print_settings},
                  {"codes", print_codes},       {"refusals", print_refusals},
                  {"tools", print_tools},       {"hostcalls", print_hostcalls},
                  {"clients", print_clients}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (strcmp(opening, name_printf("<!-- make docs: %s -->\n", tables[i].name)) != 0) continue;
        putchar('\n');
        tables[i].print();
        putchar('\n');
        return true;
    }
    return false;
}

bool describe_page(const char *path, struct failure *failure) {
    FILE *page = fopen(path, "r");
    if (!page) return fail(failure, "%s: %m", path);
    char *line = NULL;
    bool inside = false, known = true;
    for (size_t room = 0; known && getline(&line, &room, page) > 0;) {
        if (strcmp(line, "<!-- end -->\n") == 0) inside = false;
        if (inside) continue;
        fputs(line, stdout);
        inside = strstr(line, "<!-- make docs:") == line;
        if (inside) known = print_named(line);
    }
    free(line);
    fclose(page);
    if (!known) return fail(failure, "%s asks for a table that tools/install/tables.c lacks", path);
    return !inside || fail(failure, "%s has a table with no <!-- end -->", path);
}
