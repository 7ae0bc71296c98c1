/* The interpreted calls among a trace's stacks. */
#pragma once

#include "report/model/stacks.h"

/* Gives each its name, file and line, once the calls and nodes are loaded. False if any line of
 * them is damaged. */
bool scripts_load(struct stacks *stacks, const struct trace *trace);
