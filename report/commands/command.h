/* What a command is, and the handling of options that all of them share. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
#include <stddef.h>

#include "report/base/failure.h"

#define VERSION "0.1.0"

/* For bad usage and for unreadable input. */
enum { EXIT_USAGE = 2 };

struct flag {
    const char *name;
    const char *argument; /* NULL if it takes none */
    const char *help;
    /* False, with the failure set, for a bad value. */
    bool (*take)(void *options, const struct flag *flag, const char *value,
                 struct failure *failure);
};

struct command {
    const char *name, *operands, *summary;
    const char *details, *examples;
    /* The flag at an index, or NULL past the last. */
    const struct flag *(*flag)(size_t index);
    const char *short_flags; /* as for getopt; each stands for the first flag with that initial */
    int operands_min, operands_max;
    bool flags_first; /* what follows the first operand is not ours */
    /* arguments[0] is the command's name. Returns the exit status. */
    int (*run)(int count, char **arguments);
};

/* In the order that the help shows them. Ends with NULL. */
extern const struct command *const commands[];

/* Hands each flag to its `take`, and returns the operands, which end with NULL. After --help or a
 * mistake, which it has printed, it returns NULL and sets the exit status. */
char **command_parse(const struct command *command, int count, char **arguments, void *options,
                     int *status);

/* These print, and return the exit status. */
int command_help(const struct command *command);
int command_failed(const struct failure *failure);
