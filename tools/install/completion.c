/* Completion for bash and zsh. What a value may be is read from how the help names it. */
#include <ctype.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "report/base/array.h"
#include "tagger/rules/settings.h"
#include "tools/install/describe.h"

static const struct source {
    const char *word, *bash, *zsh;
} sources[] = {
    {"PROGRAM", "_heaptag_files -c", "_normal"},  {"TRACE", "_heaptag_files -f", "_files"},
    {"FILE", "_heaptag_files -f", "_files"},      {"DIR", "_heaptag_files -d", "_files -/"},
    {"FOLDER", "_heaptag_files -d", "_files -/"}, {"PID", "_heaptag_pids", "_pids"},
};

/* Of a flag's argument or a command's operands. */
static const struct source *source_of(const char *placeholder) {
    static const struct source none = {"", ":", " "};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (strstr(placeholder, sources[i].word)) return &sources[i];
    return &none;
}

/* Adds each new word of a list, but for placeholders, which are in capitals. */
static const char *with_words(const char *words, const char *list) {
    for (size_t length; *(list += strspn(list, ", |")); list += length) {
        length = strcspn(list, ", |");
        const char *word = name_printf(" %.*s ", (int)length, list);
        if (!isupper((unsigned char)*list) && strcmp(word, " or ") != 0 && !strstr(words, word))
            words = name_printf("%s%s", words, word + 1);
    }
    return words;
}

/* The words that a flag takes, from an argument such as "peak|SEQ" and from each "a, b or c" in its
 * help. Empty if there are none. */
static const char *choices_of(const struct flag *flag) {
    const char *words = strchr(flag->argument, '|') ? with_words(" ", flag->argument) : " ";
    const char *help = flag->help;
    for (size_t i = 0; i < setting_count; i++)
        if (setting_table[i].flag && strcmp(setting_table[i].flag, flag->name) == 0)
            help = setting_table[i].takes;
    regex_t list;
    regmatch_t found;
    if (regcomp(&list, "[a-z-]+(, [a-z-]+)+ or [a-z-]+($|;| \\()", REG_EXTENDED) != 0) abort();
    for (; regexec(&list, help, 1, &found, 0) == 0; help += found.rm_eo) {
        const char *start = help + found.rm_so;
        words = with_words(words, name_printf("%.*s", (int)strcspn(start, ";("), start));
    }
    regfree(&list);
    return words[1] ? name_printf("%.*s", (int)strlen(words) - 2, words + 1) : "";
}

static bool has_short_form(const struct command *command, const struct flag *flag) {
    if (!command->short_flags || !strchr(command->short_flags, *flag->name)) return false;
    const struct flag *first = NULL;
    each_flag (first, command)
        if (*first->name == *flag->name) break;
    return first == flag;
}

static const char bash_opening[] =
    "# bash completion for heaptag\n\n"
    "_heaptag_words() { mapfile -t COMPREPLY < <(compgen -W \"$1\" -- \"$word\"); }\n"
    "_heaptag_pids() { _heaptag_words \"$(cd /proc && echo [0-9]*)\"; }\n"
    "_heaptag_files() {\n"
    "    compopt -o filenames 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(compgen \"$1\" -- \"$word\")\n"
    "}\n\n"
    "_heaptag() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    COMPREPLY=()\n"
    "    # bash splits --flag=value into three words.\n"
    "    [[ $word == = ]] && word=\n"
    "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    if [[ \" ${COMP_WORDS[*]:0:COMP_CWORD-1} \" == *' -- '* ]]; then\n"
    "        _heaptag_files -f\n"
    "        return\n"
    "    fi\n";

static void print_bash_command(const struct command *command) {
    const char *names = "--help";
    const struct flag *flag;
    each_flag (flag, command) {
        names = name_printf("%s --%s", names, flag->name);
        if (!flag->argument) continue;
        printf("    %s:--%s:*", command->name, flag->name);
        if (has_short_form(command, flag)) printf(" | %s:-%c:*", command->name, *flag->name);
        const char *choices = choices_of(flag);
        printf(") %s ;;\n", *choices ? name_printf("_heaptag_words '%s'", choices)
                                     : source_of(flag->argument)->bash);
    }
    printf("    %s:*:-*) _heaptag_words '%s' ;;\n", command->name, names);
    printf("    %s:*) %s ;;\n", command->name, source_of(command->operands)->bash);
}

void describe_for_bash(void) {
    fputs(bash_opening, stdout);
    fputs("    if [[ $COMP_CWORD == 1 || $before == help ]]; then\n        _heaptag_words '",
          stdout);
    each_command (command) printf("%s ", command->name);
    puts("help --help --version'\n        return\n    fi\n"
         "    case ${COMP_WORDS[1]}:$before:$word in");
    each_command (command) print_bash_command(command);
    puts("    esac\n}\n\ncomplete -F _heaptag heaptag");
}

/* For a part of a specification, inside single quotes. */
static const char *zsh_escaped(const char *text) {
    const char *result = "";
    for (; *text; text++)
        result = *text == '\''
                     ? name_printf("%s'\\''", result)
                     : name_printf("%s%s%c", result, strchr("[]:\\", *text) ? "\\" : "", *text);
    return result;
}

static void print_zsh_flag(const char *name, const struct flag *flag) {
    printf("        '*%s[%s]", name, zsh_escaped(flag->help));
    if (flag->argument) {
        const char *choices = choices_of(flag);
        printf(":%s:%s", zsh_escaped(flag->argument),
               *choices ? name_printf("(%s)", choices) : source_of(flag->argument)->zsh);
    }
    puts("' \\");
}

static void print_zsh_command(const struct command *command) {
    printf("%s)\n    _arguments -S \\\n", command->name);
    const struct flag *flag;
    each_flag (flag, command) {
        print_zsh_flag(name_printf("--%s%s", flag->name, flag->argument ? "=" : ""), flag);
        if (has_short_form(command, flag)) print_zsh_flag(name_printf("-%c", *flag->name), flag);
    }
    const char *action = source_of(command->operands)->zsh;
    if (command->flags_first)
        printf("        '(-):program:_command_names -e' '*::argument:%s' \\\n", action);
    else if (command->operands_max)
        printf("        '*:%s:%s' \\\n", zsh_escaped(command->operands), action);
    puts("        '--help[print the help]'\n    ;;");
}

void describe_for_zsh(void) {
    puts("#compdef heaptag\n\nlocal -a subcommands=(");
    each_command (command) printf("    '%s:%s'\n", command->name, zsh_escaped(command->summary));
    puts(")\n"
         "if [[ $CURRENT == 2 || $words[2] == help ]]; then\n"
         "    _describe command subcommands || compadd -- --help --version\n"
         "    return\n"
         "fi\n"
         "shift words\n(( CURRENT-- ))\n\ncase $words[1] in");
    each_command (command) print_zsh_command(command);
    puts("esac");
}
