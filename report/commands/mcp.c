

#include "report/commands/command.h"
#include "report/mcp/server.h"

static bool run(void *options __attribute__((unused)), char **operands,
                struct failure *failure __attribute__((unused))) {
    mcp_serve(&(struct server){.version = VERSION, .default_trace = operands[0]}, stdin, stdout);
    return true;
}

const struct command mcp_command = {
    .name = "mcp",
    .operands = "[TRACE]",
    .summary = "Answers an agent's questions, as a Model Context Protocol server.",
    .details =
        "\nIt speaks on standard input and output, so a client starts it. Its tools are perf,\n"
        "summary, diff, snapshot, sites, leaks and processes. TRACE is what they ask about\n"
        "unless a call names another; by default, heaptag.out.\n",
    .examples = "  heaptag mcp\n"
                "  heaptag mcp /var/tmp/shop-traces\n",
    .operands_max = 1,
    .finds_names = true,
    .run = run,
};
