#include "report/commands/command.h"

#include <getopt.h>
#include <string.h>

#include "report/base/array.h"
#include "report/symbols/locate.h"
#include "report/text/output.h"
#include "tagger/rules/quantity.h"

enum { FLAGS_MAX = 64, FIRST_FLAG_CODE = 256, FLAG_WIDTH = 22 };

static bool take_place(void *field __attribute__((unused)), const struct flag *flag,
                       const char *value, struct failure *failure) {
    bool root = strcmp(flag->name, "sysroot") == 0;
    return (root ? locate_add_sysroot : locate_add_debug_folder)(value, failure) ||
           fail(failure, "--%s: %s", flag->name, failure->text);
}

const struct flag *command_flag(const struct command *command, size_t index) {
    static const struct flag for_names[] = {
        {"debug-dir", "DIR", "also look here for debug files", .take = take_place},
        {"sysroot", "DIR", "look for the program's files under this root", .take = take_place},
    };
    size_t own = 0;
    while (command->flag && own <= index && command->flag(own)) own++;
    if (index >= FLAGS_MAX) return NULL;
    if (index < own) return command->flag(index);
    return command->finds_names && index - own < COUNT_OF(for_names) ? &for_names[index - own]
                                                                     : NULL;
}

static const struct flag *flag_of_code(const struct command *command, int code) {
    if (code >= FIRST_FLAG_CODE) return command_flag(command, (size_t)(code - FIRST_FLAG_CODE));
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)) && *flag->name != code;) i++;
    return flag;
}

int command_help(const struct command *command) {
    printf("Usage: heaptag %s [options] %s\n\n%s\n%s\nOptions:\n", command->name, command->operands,
           command->summary, command->details);
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++)
        printf("  %-*s %s\n", FLAG_WIDTH,
               name_printf("--%s %s", flag->name, flag->argument ? flag->argument : ""),
               flag->help);
    printf("  %-*s %s\n\nExamples:\n%s", FLAG_WIDTH, "-h, --help", "print this help",
           command->examples);
    return EXIT_SUCCESS;
}

bool refuse(const struct flag *flag, const char *takes, const char *value,
            struct failure *failure) {
    return fail(failure, "--%s takes %s, not `%s`", flag->name, takes, value);
}

bool take_text(void *field, const struct flag *flag __attribute__((unused)), const char *value,
               struct failure *failure __attribute__((unused))) {
    *(const char **)field = value;
    return true;
}

bool take_switch(void *field, const struct flag *flag __attribute__((unused)),
                 const char *value __attribute__((unused)),
                 struct failure *failure __attribute__((unused))) {
    return *(bool *)field = true;
}

bool take_size(void *field, const struct flag *flag, const char *value, struct failure *failure) {
    int64_t count;
    /* `--keep 100` is more likely to mean files or days than bytes, and a prune can't be undone. */
    bool bare = parse_number(value, &count) && count;
    return (!bare && (*(int64_t *)field = quantity_whole(value, UNIT_BYTES)) >= 0) ||
           refuse(flag, "a size with its unit, such as 100MB, or 0", value, failure);
}

bool take_number(void *field, const struct flag *flag, const char *value, struct failure *failure) {
    bool snapshot = strcmp(flag->argument, "SEQ") == 0;
    return parse_number(value, field) ||
           refuse(flag, snapshot ? "a snapshot's number" : "a whole number from 0", value, failure);
}

static int misused(const struct command *command, const char *what) {
    complain("%s; see `heaptag %s --help`", what, command->name);
    return EXIT_USAGE;
}

static int unable(const struct failure *failure) {
    complain("%s", failure->text);
    return EXIT_USAGE;
}

static const char *describe_mistake(int code, const char *argument) {
    if (code == ':') return name_printf("%s needs a value", argument);
    if (optopt >= FIRST_FLAG_CODE) return name_printf("%s: that option takes no value", argument);
    return optopt ? name_printf("no option -%c", optopt) : name_printf("no option %s", argument);
}

int command_run(const struct command *command, int count, char **arguments) {
    struct option table[FLAGS_MAX + 2] = {{.name = "help", .val = 'h'}};
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++)
        table[i + 1] = (struct option){.name = flag->name,
                                       .has_arg = flag->argument ? required_argument : no_argument,
                                       .val = FIRST_FLAG_CODE + (int)i};

    const char *letters = name_printf("%s:h%s", command->flags_first ? "+" : "",
                                      command->short_flags ? command->short_flags : "");
    struct failure failure;
    for (int code; (code = getopt_long(count, arguments, letters, table, NULL)) != -1;) {
        if (code == 'h') return command_help(command);
        flag = flag_of_code(command, code);
        if (!flag) return misused(command, describe_mistake(code, arguments[optind - 1]));
        if (!flag->take((char *)command->options + flag->field, flag, optarg, &failure))
            return unable(&failure);
    }
    char **operands = arguments + optind;
    if (count - optind < command->operands_min)
        return misused(command, name_printf("%s needs %s", command->name, command->operands));
    if (count - optind > command->operands_max)
        return misused(command,
                       name_printf("one argument too many: %s", operands[command->operands_max]));
    if (!command->run(command->options, operands, &failure)) return unable(&failure);
    return command->status ? *command->status : EXIT_SUCCESS;
}
