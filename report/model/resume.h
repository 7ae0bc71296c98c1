/* Going on from a trace's last snapshot, so that the next holds only what has changed. For this
 * folder only. */
#pragma once

#include "report/model/appender.h"
#include "tagger/trace/writer.h"

/* Tells a fresh writer what the trace holds. If that is in any doubt, as just after a damaged line
 * or in an older heaptag's trace, the writer stays as it is and writes everything. */
void resume_writer(struct writer *writer, const struct appender *appender);
