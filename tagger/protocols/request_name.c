#include "tagger/protocols/request_name.h"

#include "tagger/base/tree.h"

#include <string.h>

/* A word is a run of letters and digits. Longer ones, and longer segments, are not a person's. */
enum { WORD_MAX = 20, SEGMENT_MAX = 40, SEGMENTS_MAX = 8, LONG_WORD = 8, CONSONANTS_MAX = 4 };

static bool is_between(char byte, char first, char last) {
    return byte >= first && byte <= last;
}

static bool is_separator(char byte) {
    return byte == '-' || byte == '_' || byte == '.';
}

/* In camel case a capital opens a word of three letters or more, or one of a few shorter ones. */
static bool has_plain_case(const char *word, size_t length) {
    bool any_small = false, odd_capital = false;
    for (size_t i = 0; i < length; i++) {
        any_small |= word[i] >= 'a';
        if (!is_between(word[i], 'A', 'Z')) continue;
        size_t smalls = 0;
        while (i + 1 + smalls < length && word[i + 1 + smalls] >= 'a') smalls++;
        odd_capital |=
            smalls < 2 && !(smalls && memmem("By Id To Of In On Up My", 23, word + i, 2));
    }
    return !any_small || !odd_capital;
}

/* Letters, and in a short word one number of a digit or two after the first: "v2" and "i18n". */
static bool has_plain_digits(const char *word, size_t length) {
    size_t digits = 0, numbers = 0;
    for (size_t i = 0; i < length; i++) {
        if (is_between((char)(word[i] | 0x20), 'a', 'z')) continue;
        if (!i || !is_between(word[i], '0', '9')) return false;
        digits++;
        numbers += !is_between(word[i - 1], '0', '9');
    }
    return !digits || (digits <= 2 && numbers == 1 && length < LONG_WORD);
}

static bool is_among(char small, const char *letters) {
    return strchr(letters, small) != NULL;
}

/* For a long word of letters. A random one is short of vowels, or has rare letters, or is hex. */
static bool can_be_said(const char *word, size_t length) {
    size_t hex = 0, vowels = 0, rare = 0, consonants = 0;
    for (size_t i = 0; i < length; i++) {
        char small = (char)(word[i] | 0x20);
        bool vowel = is_among(small, "aeiouy");
        hex += small <= 'f';
        vowels += vowel;
        rare += is_among(small, "jqxz");
        consonants = vowel ? 0 : consonants + (small != 'h');
        if (consonants > CONSONANTS_MAX) return false;
    }
    return hex < length && vowels * 5 >= length && rare < 2;
}

/* Whether a person may have chosen it. */
static bool is_plain_word(const char *word, size_t length) {
    return length <= WORD_MAX && has_plain_digits(word, length) && has_plain_case(word, length) &&
           (length < LONG_WORD || can_be_said(word, length));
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

uint64_t name_draft_digest(const struct name_draft *draft) {
    uint64_t digest = digest_add(0, (uint64_t)draft->cut << 16 |
                                        (uint64_t)draft->method_length << 8 | draft->length);
    uint64_t word = 0;
    size_t at = 0;
    for (; at + sizeof word <= draft->length; at += sizeof word) {
        memcpy(&word, draft->text + at, sizeof word);
        digest = digest_add(digest, word);
    }
    /* The last word overlaps the one before it. */
    if (at) memcpy(&word, draft->text + draft->length - sizeof word, sizeof word);
    for (size_t i = 0; !at && i < draft->length; i++) word = word << 8 | (uint8_t)draft->text[i];
    return digest_add(digest, word);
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
