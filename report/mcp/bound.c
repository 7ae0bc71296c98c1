#include "report/mcp/bound.h"

#include "report/json/values.h"

/* Room for the limit that says that something was cut. */
enum { NOTICE_BYTES = 256, ROWS_AT_FIRST = 256 };

size_t answer_size(const json_t *answer) {
    return json_dumpb(answer, NULL, 0, JSON_COMPACT) + NOTICE_BYTES;
}

void add_limits(json_t *answer, const struct limits *limits) {
    if (!json_object_get(answer, "limits")) json_object_set_new(answer, "limits", json_array());
    json_t *rows = limits_json(limits);
    json_array_extend(json_object_get(answer, "limits"), rows);
    json_decref(rows);
}

void add_limit(json_t *answer, enum limit_id id, const char *text) {
    add_limits(answer, &(struct limits){&(struct limit){id, limit_code(id), text}, 1, 1});
}

static size_t cut_rows(json_t *rows, size_t most) {
    size_t count = json_array_size(rows);
    for (size_t left = count; left > most;) json_array_remove(rows, --left);
    return count - json_array_size(rows);
}

void keep_rows(json_t *object, const char *key, size_t most) {
    count_omitted(object, key, cut_rows(json_object_get(object, key), most));
}

static bool cut_text(json_t *string) {
    if (json_string_length(string) <= ANSWER_TEXT_MAX) return false;
    const char *text = json_string_value(string);
    int length = ANSWER_TEXT_MAX - 3;
    while ((text[length] & 0xc0) == 0x80) length--;
    json_string_set(string, name_printf("%.*s...", length, text));
    return true;
}

/* Whether anything was cut. */
static bool cut(json_t *value, size_t rows) {
    bool any = cut_text(value) || cut_rows(value, rows);
    for (size_t i = 0; i < json_array_size(value); i++) any |= cut(json_array_get(value, i), rows);
    json_t *members = json_is_object(value) ? json_copy(value) : NULL;
    const char *key;
    json_t *member;
    json_object_foreach(members, key, member) {
        any |= json_array_size(member) > rows;
        keep_rows(value, key, rows);
        any |= cut(member, rows);
    }
    json_decref(members);
    return any;
}

void answer_bound(json_t *answer) {
    bool any = cut(answer, SIZE_MAX);
    for (size_t rows = ROWS_AT_FIRST; rows && answer_size(answer) > ANSWER_BYTES_MAX;) {
        rows = 3 * rows / 4;
        any |= cut(answer, rows);
    }
    if (any)
        add_limit(answer, LIMIT_ANSWER_CUT,
                  "long names or lists were cut to bound this answer; each KEY_omitted counts the "
                  "rows left out of KEY");
}
