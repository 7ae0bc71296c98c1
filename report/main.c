/* The `heaptag` command. commands/list.c has the list of what it can do. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "report/base/array.h"
#include "report/commands/command.h"
#include "report/text/output.h"

static void print_overview(FILE *stream) {
    fputs("Usage: heaptag COMMAND [options]\n\n"
          "Profiles the heap of an unmodified program by tag, thread and stack.\n\nCommands:\n",
          stream);
    for (size_t i = 0; commands[i]; i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nExamples:\n"
          "  heaptag run -- sqlite3 shop.db 'select count(*) from orders'\n"
          "  heaptag report heaptag.out --by stack\n"
          "  heaptag diff heaptag.out --from 1 --to 2\n\n"
          "`heaptag COMMAND --help` has each one's options; `heaptag --version` the version.\n",
          stream);
}

static int dispatch(int count, char **arguments) {
    if (count < 1) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    bool help = strcmp(arguments[0], "help") == 0 || strcmp(arguments[0], "--help") == 0 ||
                strcmp(arguments[0], "-h") == 0;
    if (help && count == 1) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(arguments[0], "--version") == 0) {
        puts("heaptag " VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(arguments[help], commands[i]->name) != 0) continue;
        return help ? command_help(commands[i]) : command_run(commands[i], count, arguments);
    }
    complain("no command `%s`; `heaptag --help` lists them", arguments[help]);
    return EXIT_USAGE;
}

/* When memory runs out, libiberty would exit with 1, which is kept for a verdict. */
static void exit_unable(void) {
    _exit(EXIT_USAGE);
}

int main(int argc, char **argv) {
    xmalloc_set_program_name("heaptag");
    xatexit(exit_unable);
    int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    complain("standard output: %s", strerror(errno));
    return EXIT_USAGE;
}
