/* The tools that the MCP server offers. A tool's parameters are one table, from which come both its
 * schema and the checking of its arguments. docs/mcp.md describes them. */
#pragma once

#include <jansson.h>

#include "report/base/failure.h"

struct parameter {
    const char *name;
    json_type type; /* JSON_STRING, JSON_INTEGER, or JSON_TRUE for a boolean */
    const char *help;
    json_int_t least, most;     /* of an integer; no `most` if 0 */
    const char *const *choices; /* of a string, ending with NULL; or NULL for any */
    bool or_label;              /* a snapshot's label will do for the integer */
};

struct output_key {
    const char *name, *type, *help;
};

struct tool_call {
    const json_t *arguments;   /* checked against the parameters */
    const char *default_trace; /* the server's operand, or NULL */
};

struct subject;
typedef json_t *subject_answer(const struct tool_call *call, struct subject *subject,
                               struct failure *failure);

struct tool {
    const char *name, *title, *description;
    bool writes;
    /* Both end with a zeroed row, and leave out what every tool has. */
    const struct parameter *parameters;
    const struct output_key *outputs;
    /* An object with `limits`; or NULL, with the failure set. A tool has one of these two. */
    subject_answer *of_subject; /* is given the process that the call names */
    json_t *(*answer)(const struct tool_call *call, struct failure *failure);
};

/* A member of a message, as a name; "" if it is absent or not a string. */
const char *text_member(const json_t *object, const char *key);

/* Ends with a zeroed row. */
extern const struct tool tools[];

/* Its entry in `tools/list`. */
json_t *tool_json(const struct tool *tool);
bool tool_accepts(const struct tool *tool, json_t *arguments, struct failure *failure);
