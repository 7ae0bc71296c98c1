/* The options of the commands that ask about a trace, each a `take` for a table of flags. */
#pragma once

#include "report/commands/command.h"
#include "report/render/render.h"

struct inquiry {
    struct selection selection;
    struct question question;
    struct view view;
    bool json;
    const char *html; /* the page to write, or NULL */
};

#define TRACE_HELP                                                                                \
    "TRACE is a .jsonl file, an output folder, or the pid of a running process. A folder means\n" \
    "its newest run, and the process there with the largest peak.\n"

struct inquiry inquiry_default(void);
/* Once the options are known: asks for the tables that will be shown. */
void inquiry_choose_tables(struct inquiry *inquiry);

/* Says what the flag takes, and is false. */
bool refuse(const struct flag *flag, const char *takes, const char *value, struct failure *failure);

typedef bool inquiry_option(void *inquiry, const struct flag *flag, const char *value,
                            struct failure *failure);
inquiry_option take_by, take_at, take_from, take_to, take_pid, take_rules, take_top, take_json;

/* All of `heaptag report`, for `heaptag run` to use too. */
bool report_print(FILE *stream, struct inquiry *inquiry, struct failure *failure);
