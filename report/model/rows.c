#include "report/model/rows.h"

#include <string.h>

enum { HEAD_MAX = 96, SAFE_DIGITS = 18 };

static const char rows_key[] = ",\"rows\":[";
static const char rows_end[] = "]]}";

static const char *find_rows_key(const struct bulk_line *line) {
    static const char *const starts[] = {"{\"kind\":\"cells\",", "{\"kind\":\"nodes\",",
                                         "{\"kind\":\"calls\","};
    if (line->length < strlen(starts[0]) + strlen(rows_key)) return NULL;
    const char *tail = line->text + line->length - strlen(rows_end);
    if (memcmp(tail, rows_end, strlen(rows_end)) != 0) return NULL;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (memcmp(line->text, starts[i], strlen(starts[i])) == 0)
            return memmem(line->text, line->length < HEAD_MAX ? line->length : HEAD_MAX, rows_key,
                          strlen(rows_key));
    return NULL;
}

static json_t *head_before(const struct bulk_line *line, const char *key) {
    if (!key) return NULL;
    char head[HEAD_MAX];
    size_t length = (size_t)(key - line->text);
    memcpy(head, line->text, length);
    head[length] = '}';
    return json_loadb(head, length + 1, 0, NULL);
}

json_t *rows_line_head(const struct bulk_line *line) {
    return head_before(line, find_rows_key(line));
}

json_t *rows_record_head(const struct bulk_line *line) {
    static const char *const starts[] = {
        "{\"kind\":\"frame\",\"seq\":", "{\"kind\":\"request\",\"seq\":",
        "{\"kind\":\"symbols\",\"module\":"};
    if (line->length < HEAD_MAX || line->text[line->length - 1] != '}') return NULL;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        size_t length = strlen(starts[i]);
        if (memcmp(line->text, starts[i], length) == 0)
            return head_before(line, memchr(line->text + length, ',', HEAD_MAX - length));
    }
    return NULL;
}

/* Scanning needs no bounds check, because the line ends in a brace and every step stops there. */
static const char *scan_row(const char *at, size_t columns, int64_t *values) {
    size_t column = 0;
    if (*at != '[') return NULL;
    do {
        const char *start = ++at;
        uint64_t value = 0;
        for (; *at >= '0' && *at <= '9'; at++) value = 10 * value + (uint64_t)(*at - '0');
        if (at == start || at - start > SAFE_DIGITS) return NULL;
        if (column < columns) values[column++] = (int64_t)value;
    } while (*at == ',');
    return *at == ']' && column == columns ? at + 1 : NULL;
}

static bool scan_rows(const struct bulk_line *line, size_t columns, struct numbers *numbers) {
    const char *at = find_rows_key(line);
    if (!at) return false;
    at += strlen(rows_key) - 1;
    do {
        array_reach(numbers, numbers->count + columns);
        at = scan_row(at + 1, columns, numbers->rows + numbers->count - columns);
    } while (at && *at == ',');
    return at == line->text + line->length - strlen("]}");
}

static bool load_rows(const struct bulk_line *line, size_t least, size_t columns,
                      struct numbers *numbers) {
    json_t *object = json_loadb(line->text, line->length, 0, NULL);
    const json_t *rows = json_object_get(object, "rows");
    bool good = json_is_array(rows);
    for (size_t i = 0; good && i < json_array_size(rows) * columns; i++) {
        const json_t *value = json_array_get(json_array_get(rows, i / columns), i % columns);
        good = json_is_integer(value) || (!value && i % columns >= least);
        *array_add(numbers) = json_integer_value(value);
    }
    json_decref(object);
    return good;
}

bool rows_parse(const struct bulk_line *line, size_t least, size_t columns,
                struct numbers *numbers) {
    numbers->count = 0;
    if (scan_rows(line, columns, numbers)) return true;
    numbers->count = 0;
    return load_rows(line, least, columns, numbers);
}
