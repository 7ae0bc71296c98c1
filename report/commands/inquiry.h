/* The options of the commands that ask about a trace. */
#pragma once

#include "report/commands/command.h"
#include "report/text/text.h"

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

#define INQUIRY_DEFAULT                                       \
    {                                                         \
        .question = {.from = SEQ_DEFAULT, .to = SEQ_DEFAULT } \
    }

/* Once the options are known: asks for the tables that will be shown. */
void inquiry_choose_tables(struct inquiry *inquiry);

/* These are given the whole inquiry, so it is the first member of a command's options. */
flag_taker take_by, take_at, take_pid, take_rules, take_top;
#define TAKE_FROM take_number, offsetof(struct inquiry, question.from)
#define TAKE_TO take_number, offsetof(struct inquiry, question.to)
#define TAKE_JSON take_switch, offsetof(struct inquiry, json)
/* For a file that is to be written, which must not be named as a trace or a ledger is. */
flag_taker take_output;

/* All of `heaptag report`, for `heaptag run` to use too. */
bool report_print(FILE *stream, struct inquiry *inquiry, struct failure *failure);
