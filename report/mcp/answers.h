/* What each tool answers. They are the objects that `--json` prints, with fewer rows. */
#pragma once

#include "report/mcp/tools.h"

typedef json_t *tool_answer(const struct tool_call *call, struct failure *failure);
tool_answer answer_perf, answer_summary, answer_diff, answer_snapshot, answer_sites,
    answer_processes;
