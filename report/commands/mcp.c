#include <stdlib.h>

#include "report/commands/command.h"
#include "report/mcp/server.h"

extern const struct command mcp_command;

static int run(int count, char **arguments) {
    int status;
    char **operands = command_parse(&mcp_command, count, arguments, NULL, &status);
    if (!operands) return status;
    mcp_serve(&(struct server){.version = VERSION, .default_trace = operands[0]}, stdin, stdout);
    return EXIT_SUCCESS;
}

const struct command mcp_command = {
    .name = "mcp",
    .operands = "[TRACE]",
    .summary = "Answers an agent's questions, as a Model Context Protocol server.",
    .details =
        "\nIt speaks on standard input and output, so a client starts it. Its tools are perf,\n"
        "summary, diff, snapshot, sites and processes. TRACE is what they ask about unless a\n"
        "call names another; by default, heaptag.out.\n",
    .examples = "  heaptag mcp\n"
                "  heaptag mcp /var/tmp/shop-traces\n",
    .operands_max = 1,
    .run = run,
};
