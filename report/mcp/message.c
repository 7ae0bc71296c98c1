#include "report/mcp/message.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "report/base/files.h"
#include "report/base/names.h"

/* The line ends with a zero byte. */
static size_t token_length(const char *at, const char *end) {
    if (*at != '"') return strspn(at, "-+.0123456789eE") ?: 1;
    const char *inside = at + 1;
    while (inside < end && *inside != '"') inside += *inside == '\\' ? 2 : 1;
    return (size_t)((inside < end ? inside + 1 : end) - at);
}

/* The code unit of a \u escape; -1 for anything else. */
static long escape_at(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    char digits[5] = {at[2], at[3], at[4], at[5]};
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static void copy_string(FILE *copy, const char *at, const char *end, bool is_key) {
    while (at < end) {
        long unit = escape_at(at, end);
        bool pair = unit >> 10 == 0xd800 >> 10 && escape_at(at + 6, end) >> 10 == 0xdc00 >> 10;
        size_t length = pair ? 12 : unit >= 0 ? 6 : *at == '\\' && at + 1 < end ? 2 : 1;
        bool refused = (!pair && unit >> 11 == 0xd800 >> 11) || (!unit && is_key);
        fwrite(refused ? "\\ufffd" : at, 1, length, copy);
        at += length;
    }
}

static bool is_too_large(const char *at, size_t length) {
    char *end;
    errno = 0;
    strtoll(at, &end, 10);
    if (end == at || (at[*at == '-'] == '0' && end > at + 2)) return false;
    if (end == at + length) return errno == ERANGE;
    return isinf(strtod(at, &end)) && end == at + length;
}

struct message message_parse(const char *line, size_t length, json_error_t *error) {
    static const char spaces[] = " \t\r";
    struct message message = {0};
    char *text;
    size_t text_length;
    FILE *copy = open_memstream(&text, &text_length);
    if (!copy) xmalloc_failed(BUFSIZ);
    const char *id = NULL;
    long depth = line[strspn(line, spaces)] == '[' ? -1 : 0; /* 1 among a request's members */
    *array_add(&message.ids) = NULL;
    for (const char *at = line, *next; at < line + length; at = next) {
        size_t size = token_length(at, line + length);
        next = at + size;
        const char *after = *at == '"' ? next + strspn(next, spaces) : "";
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (*at == ',' && !depth) *array_add(&message.ids) = NULL;
        if (at == id) message.ids.rows[message.ids.count - 1] = name_printf("%.*s", (int)size, at);
        if (depth == 1 && *after == ':' && starts_with(at, "\"id\""))
            id = after + 1 + strspn(after + 1, spaces);
        if (*at == '"')
            copy_string(copy, at, next, *after == ':');
        else if (size > 1 && is_too_large(at, size))
            fputs(*at == '-' ? "-1e300" : "1e300", copy);
        else
            fwrite(at, 1, size, copy);
    }
    if (fclose(copy) != 0) xmalloc_failed(BUFSIZ);
    message.value = json_loadb(text, text_length, JSON_DECODE_ANY | JSON_ALLOW_NUL, error);
    free(text);
    return message;
}

void message_free(struct message *message) {
    json_decref(message->value);
    free(message->ids.rows);
}
