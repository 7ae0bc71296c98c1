/* The man page. */
#include <stdio.h>
#include <string.h>

#include "tagger/rules/settings.h"
#include "tools/install/describe.h"

static const char opening[] =
    ".SH NAME\n"
    "heaptag \\- profile the memory and time of an unmodified program\n"
    ".SH SYNOPSIS\n"
    ".B heaptag\n.I COMMAND\n.RI [ options ]\n.br\n"
    ".B heaptag\n.BR \\-\\-help | \\-\\-version\n"
    ".SH DESCRIPTION\n"
    "heaptag preloads a library into a program, and counts every allocation by tag,\n"
    "thread and stack.\n"
    "Rules name the tags, and choose the functions to time.\n"
    "Each process writes a trace, with a snapshot at its exit and at each SIGUSR1.\n"
    "The commands below start such a program, and turn its traces into answers.\n"
    ".PP\n"
    "Sizes are the bytes that the program asked for, and 1 KB is 1,024 B.\n";

static const char closing[] =
    ".SH FILES\n"
    ".TP\n.I NAME.PID.jsonl\nA process's trace, in the output folder.\n"
    ".TP\n.I NAME.PID.live\nIts ledger: the counters of a process that is running, or was killed.\n"
    ".TP\n.I PREFIX/lib/heaptag/libheaptag.so\nThe library, for LD_PRELOAD.\n"
    ".TP\n.I PREFIX/share/heaptag/rules/\nExample rules.\n"
    ".TP\n.I PREFIX/share/doc/heaptag/\nThe full manual.\n"
    ".SH EXIT STATUS\n"
    "0 for success, 1 for a budget that was passed, and 2 for bad usage or unreadable input.\n"
    ".B run\npasses on the program's own.\n"
    ".SH SEE ALSO\n"
    ".BR ld.so (8),\n.BR malloc (3)\n";

/* Writes whole lines of plain text, but no empty one. A `quoted` word becomes bold. */
static void print_text(const char *text) {
    bool at_start = true, bold = false;
    for (const char *at = text; *at; at++) {
        if (at_start && *at == '\n') continue;
        if (at_start && strchr(".'", *at)) fputs("\\&", stdout);
        if (*at == '`')
            fputs((bold = !bold) ? "\\fB" : "\\fR", stdout);
        else if (strchr("\\-'", *at))
            fputs(*at == '\\' ? "\\e" : *at == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*at);
        at_start = *at == '\n';
    }
    if (!at_start) putchar('\n');
}

static void print_item(const char *term, const char *meaning) {
    puts(".TP");
    print_text(term);
    print_text(meaning);
}

static void print_command(const struct command *command) {
    puts(".SS");
    print_text(name_printf("heaptag %s%s%s%s", command->name,
                           command_flag(command, 0) ? " [options]" : "",
                           *command->operands ? " " : "", command->operands));
    print_text(command->summary);
    print_text(command->details);
    const struct flag *flag;
    each_flag (flag, command) {
        print_item(name_printf("`--%s`%s%s", flag->name, flag->argument ? " " : "",
                               flag->argument ? flag->argument : ""),
                   flag->help);
    }
    puts(".PP\nExamples:\n.EX");
    print_text(command->examples);
    puts(".EE");
}

void describe_manual(void) {
    printf(".TH HEAPTAG 1 \"\" \"heaptag %s\" \"User Commands\"\n%s", VERSION, opening);
    puts(".SH COMMANDS");
    each_command (command) print_command(command);
    puts(".SH ENVIRONMENT\nThe library reads these, under\n.B heaptag run\nor a bare LD_PRELOAD.");
    for (size_t i = 0; i < setting_count; i++)
        print_item(name_printf("`%s`=%s", setting_table[i].variable, setting_table[i].argument),
                   setting_table[i].help);
    fputs(closing, stdout);
}
