/* Going on from a trace's last snapshot, so that the next holds only what has changed. For this
 * folder only. */
#pragma once

#include "report/model/appender.h"
#include "tagger/trace/writer.h"

/* Tells a fresh writer what the trace holds. If that is in any doubt, as in a damaged trace or an
 * older heaptag's, the writer stays as it is and writes everything. */
void resume_writer(struct writer *writer, const struct appender *appender);
