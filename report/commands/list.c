/* A new command is a file in this folder and a line in this list. The help, the man page and the
 * shells' completion all follow from it. */
#include "report/commands/command.h"

#define COMMANDS(X) \
    X(run)          \
    X(report)       \
    X(diff)         \
    X(attach)       \
    X(detach)       \
    X(leaks)        \
    X(functions)    \
    X(snapshot)     \
    X(seal)         \
    X(prune)        \
    X(read)         \
    X(top)          \
    X(check)        \
    X(export)       \
    X(mcp)          \
    X(env)

#define DECLARE(name) extern const struct command name##_command;
#define ADDRESS(name) &name##_command,
COMMANDS(DECLARE)
const struct command *const commands[] = {COMMANDS(ADDRESS) NULL};
