#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "report/commands/inquiry.h"
#include "report/commands/setup.h"
#include "report/launch/launch.h"

#define SYNTAX_NAMES "plain, systemd or dockerfile"

/* A variable is written as `before`, its name, `between`, its value and `after`. */
static const struct syntax {
    const char *name, *heading, *before, *between, *after;
    const char *escaped; /* by a backslash */
    const char *doubled;
    const char *newline; /* NULL where a value can't hold one */
} syntaxes[] = {
    {"plain", "", "", "=", "", "", "", NULL},
    {"systemd", "[Service]\n", "Environment=\"", "=", "\"", "\"\\", "%", "\\n"},
    {"dockerfile", "", "ENV ", "=\"", "\"", "\"\\$", "", NULL},
};

struct options {
    struct setup setup;
    const struct syntax *syntax;
};

struct variable {
    const char *name, *value;
};
typedef ARRAY(struct variable) variable_list;

static bool take_format(void *options, const struct flag *flag, const char *value,
                        struct failure *failure) {
    for (size_t i = 0; i < COUNT_OF(syntaxes); i++) {
        if (strcasecmp(value, syntaxes[i].name) != 0) continue;
        ((struct options *)options)->syntax = &syntaxes[i];
        return true;
    }
    return refuse(flag, SYNTAX_NAMES, value, failure);
}

static const struct flag *flag_at(size_t index) {
    static const struct flag format = {"format", "FORMAT", SYNTAX_NAMES " (plain)",
                                       .take = take_format};
    return setup_flag(index, &format);
}

/* The link under /tmp by which `run` reaches such a path would not outlast a reboot, and anybody
 * could then put a library in its place. */
static bool check_preloadable(const char *library, struct failure *failure) {
    return preload_can_hold(library) ||
           fail(failure,
                "LD_PRELOAD can't hold %s; install it under a path with no space, colon "
                "or dollar sign",
                library);
}

static bool add_preload(variable_list *variables, const char *allocator, struct failure *failure) {
    const char *library;
    if (!library_find(&library, failure) || !check_preloadable(library, failure) ||
        (allocator && !check_preloadable(allocator, failure)))
        return false;
    *array_add(variables) = (struct variable){
        "LD_PRELOAD", allocator ? name_printf("%s:%s", library, allocator) : library};
    return true;
}

static bool takes_path(const struct setting *setting) {
    return strcmp(setting->argument, "DIR") == 0 || strcmp(setting->argument, "FILE") == 0;
}

/* The program will not start in our folder, so paths become absolute. */
static bool add_settings(variable_list *variables, struct failure *failure) {
    for (size_t i = 0; i < setting_count; i++) {
        const char *name = setting_table[i].variable, *value = getenv(name);
        if (!value || !*value) continue;
        if (takes_path(&setting_table[i]) && *value != '/') {
            char *folder = get_current_dir_name();
            if (!folder) return fail(failure, "the current folder: %s", strerror(errno));
            value = name_printf("%s/%s", folder[1] ? folder : "", value);
            free(folder);
        }
        *array_add(variables) = (struct variable){name, value};
    }
    return true;
}

static bool check_writable(const struct syntax *syntax, const variable_list *variables,
                           struct failure *failure) {
    array_each (variable, variables) {
        if (strchr(variable->value, '\r') || (!syntax->newline && strchr(variable->value, '\n')))
            return fail(failure, "%s has several lines, which the %s format can't hold%s",
                        variable->name, syntax->name,
                        strcmp(variable->name, "HEAPTAG_RULE_LINES") == 0
                            ? "; put the rules in a file, and name it with --rules"
                            : "");
    }
    return true;
}

static void print_variable(const struct syntax *syntax, const struct variable *variable) {
    printf("%s%s%s", syntax->before, variable->name, syntax->between);
    for (const char *at = variable->value; *at; at++) {
        if (strchr(syntax->escaped, *at)) putchar('\\');
        if (strchr(syntax->doubled, *at)) putchar(*at);
        if (*at == '\n')
            fputs(syntax->newline, stdout);
        else
            putchar(*at);
    }
    puts(syntax->after);
}

static bool run(void *context, char **operands __attribute__((unused)), struct failure *failure) {
    const struct options *options = context;
    struct settings settings;
    variable_list variables = {0};
    bool good = setup_read(&settings, failure) &&
                add_preload(&variables, options->setup.allocator, failure) &&
                add_settings(&variables, failure) &&
                check_writable(options->syntax, &variables, failure);
    if (good) {
        fputs(options->syntax->heading, stdout);
        array_each (variable, &variables) print_variable(options->syntax, variable);
        if (!settings.out)
            complain("without --out, traces go to %s in the program's working folder, which a "
                     "service often can't write to",
                     default_settings.out);
    }
    free(variables.rows);
    return good;
}

const struct command env_command = {
    .name = "env",
    .operands = "",
    .summary = "Prints the settings that profile a systemd unit or a container.",
    .details =
        "\nIt checks the settings as `run` does, and makes paths absolute. The plain format is\n"
        "NAME=VALUE with no quoting, as a container's --env-file takes it.\n",
    .examples = "  heaptag env --format systemd --out /var/lib/redis/heaptag --rules redis.rules\n"
                "  heaptag env --out /profiles --only server >heaptag.env\n",
    .flag = flag_at,
    .options = &(struct options){.syntax = syntaxes},
    .run = run,
};
