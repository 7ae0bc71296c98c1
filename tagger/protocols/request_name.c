#include "tagger/protocols/request_name.h"

#include <string.h>

/* A word is a run of letters and digits. Longer ones, and longer segments, are not a person's. */
enum { WORD_MAX = 20, SEGMENT_MAX = 40, SEGMENTS_MAX = 8, HEX_WORD_LEAST = 8 };

static bool is_between(char byte, char first, char last) {
    return byte >= first && byte <= last;
}

static bool is_separator(char byte) {
    return byte == '-' || byte == '_' || byte == '.';
}

/* Whether a person may have chosen it: letters, and at most two digits in one place after them, as
 * in "v2", "oauth2" and "i18n". In camel case, small letters follow the capitals. */
static bool is_plain_word(const char *word, size_t length) {
    size_t digits = 0, numbers = 0, hex = 0, humps = 0, vowels = 0;
    bool capitals_meet = false;
    for (size_t i = 0; i < length; i++) {
        char small = (char)(word[i] | 0x20);
        if (is_between(word[i], '0', '9')) {
            if (!i) return false;
            digits++;
            numbers += !is_between(word[i - 1], '0', '9');
            continue;
        }
        if (!is_between(small, 'a', 'z')) return false;
        hex += small <= 'f';
        vowels += 0x1104111 >> (small - 'a') & 1; /* a, e, i, o, u and y */
        humps += i && word[i] != small && word[i - 1] >= 'a';
        capitals_meet |= i && word[i] != small && is_between(word[i - 1], 'A', 'Z');
    }
    if (length > WORD_MAX || digits > 2 || numbers > 1 || (digits && humps)) return false;
    if (humps * 3 > length || (humps && capitals_meet)) return false;
    return length < HEX_WORD_LEAST || (hex + digits < length && vowels * 7 >= length);
}

static bool is_plain_segment(const char *segment, size_t length) {
    for (size_t start = 0, end = 0; start < length; start = ++end) {
        while (end < length && !is_separator(segment[end])) end++;
        if (!is_plain_word(segment + start, end - start)) return false;
    }
    return length <= SEGMENT_MAX;
}

/* A proxy is asked for "http://user@host/path", or to connect to "host:port". */
static const char *find_path(const char *start, const char *end) {
    if (start == end || *start == '/') return start;
    const char *slash = memchr(start, '/', (size_t)(end - start));
    if (!slash || end - slash < 2 || slash[1] != '/') return NULL;
    return memchr(slash + 2, '/', (size_t)(end - slash - 2)) ?: end;
}

void request_name_of(const struct name_draft *draft, char name[REQUEST_NAME_BYTES]) {
    const char *end = draft->text + draft->length;
    const char *at = find_path(draft->text + draft->method_length, end);
    char *out = mempcpy(name, draft->text, draft->method_length);
    if (draft->method_length) *out++ = ' ';
    if (!at || at == end) *out++ = at && !draft->cut ? '/' : '*';
    for (unsigned segments = 1; at && at < end; segments++) {
        const char *start = at + 1;
        at = memchr(start, '/', (size_t)(end - start)) ?: end;
        /* Parameters, such as a session's id, follow a semicolon. */
        size_t length =
            (size_t)(((const char *)memchr(start, ';', (size_t)(at - start)) ?: at) - start);
        bool stands_for_rest = at == end ? draft->cut : segments == SEGMENTS_MAX;
        *out++ = '/';
        if (!stands_for_rest && is_plain_segment(start, length))
            out = mempcpy(out, start, length);
        else
            *out++ = '*';
        if (stands_for_rest) break;
    }
    *out = '\0';
}
