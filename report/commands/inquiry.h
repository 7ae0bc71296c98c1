/* The options of the commands that ask about a trace. */
#pragma once

#include "report/commands/command.h"
#include "report/text/text.h"

struct inquiry {
    struct selection selection;
    struct question question;
    struct view view;
    const char *sort; /* as it was typed, or NULL */
    bool json;
    const char *html; /* the page to write, or NULL */
};

#define TRACE_HELP                                                                                \
    "TRACE is a .jsonl file, an output folder, or the pid of a running process. A folder means\n" \
    "all the processes of its newest run, and a pid means that process and its descendants.\n"

#define INQUIRY_DEFAULT                                       \
    {                                                         \
        .question = {.from = SEQ_DEFAULT, .to = SEQ_DEFAULT } \
    }

/* Once the options are known: asks for the tables that will be shown, in their order. */
bool inquiry_settle(struct inquiry *inquiry, struct failure *failure);

/* These are given the whole inquiry, so it is the first member of a command's options. */
flag_taker take_by, take_at, take_from, take_to, take_pid, take_rules, take_top;
#define TAKE_FROM .take = take_from
#define TAKE_TO .take = take_to
#define PROGRAM_FLAG                                                              \
    {                                                                             \
        "program", "GLOB", "only the processes whose program matches", take_text, \
            offsetof(struct inquiry, selection.program)                           \
    }
#define SORT_FLAG                                                                         \
    {                                                                                     \
        "sort", "COLUMN", "rank rows by the column of this title, or by name", take_text, \
            offsetof(struct inquiry, sort)                                                \
    }
#define WHOLE_NAMES_FLAG                                     \
    {                                                        \
        "whole-names", NULL, "shorten no name", take_switch, \
            offsetof(struct inquiry, view.whole_names)       \
    }
#define TAKE_JSON take_switch, offsetof(struct inquiry, json)
/* For a file that is to be written, which must not be named as a trace or a ledger is. */
flag_taker take_output;

/* All of `heaptag report`, for `heaptag run` to use too. */
bool report_print(FILE *stream, struct inquiry *inquiry, struct failure *failure);
