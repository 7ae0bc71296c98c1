/* What other commands use of `heaptag seal`. */
#pragma once

#include "report/query/roster.h"

/* For a command that has another job: a failure is only mentioned on stderr. */
void seal_in_passing(const struct selection *selection);
