/* What a command is, and the handling of options that all of them share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include "report/base/failure.h"

#define VERSION "0.2.0"

/* For bad usage and for unreadable input. */
enum { EXIT_USAGE = 2 };

struct flag;

/* Stores a flag's value in `field`. False, with the failure set, for a bad value. */
typedef bool flag_taker(void *field, const struct flag *flag, const char *value,
                        struct failure *failure);

struct flag {
    const char *name;
    const char *argument; /* NULL if it takes none */
    const char *help;
    flag_taker *take;
    size_t field; /* the offset in the command's options of what `take` is given */
};

#define INTO(member) .field = offsetof(struct options, member)

/* For a bool, a string, and an int64_t from 0 up. */
flag_taker take_switch, take_text, take_number;
/* For an int64_t of bytes, such as 100MB. */
flag_taker take_size;

/* Says what the flag takes, and is false. */
bool refuse(const struct flag *flag, const char *takes, const char *value, struct failure *failure);

struct command {
    const char *name, *operands, *summary;
    const char *details, *examples;
    /* The flag at an index, or NULL past the last. */
    const struct flag *(*flag)(size_t index);
    const char *short_flags; /* as for getopt; each stands for the first flag with that initial */
    int operands_min, operands_max;
    bool flags_first; /* what follows the first operand is not ours */
    bool finds_names; /* so it also takes --debug-dir and --sysroot */
    void *options;    /* with their defaults */
    /* The operands end with NULL. False, with the failure set, for EXIT_USAGE. */
    bool (*run)(void *options, char **operands, struct failure *failure);
    const int *status; /* where `run` leaves its exit status, if that is not always 0 */
};

/* In the order that the help shows them. Ends with NULL. */
extern const struct command *const commands[];

/* Its own flags, and then those that it shares; NULL past the last. */
const struct flag *command_flag(const struct command *command, size_t index);

/* Each returns the exit status. arguments[0] is the command's name. */
int command_run(const struct command *command, int count, char **arguments);
int command_help(const struct command *command);
