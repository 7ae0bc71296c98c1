#include "tagger/base/text.h"

bool text_grow(struct text *text, size_t more) {
    if (!text->region || !region_reach(text->region, text->length + more + 1)) {
        text->cut = true;
        return false;
    }
    text->start = text->region->start;
    text->room = LOAD_RELAXED(text->region->ready) - 1;
    return true;
}

void text_bytes(struct text *text, const char *bytes, size_t length) {
    if (!text_reserve(text, length)) length = text->room - text->length;
    if (!text->start) return;
    memcpy(text->start + text->length, bytes, length);
    text->length += length;
    text->start[text->length] = '\0';
}

/* Below 100,000,000. All eight digits are worked out side by side, in the bytes of one word. */
static char *short_digits_of(char *to, uint64_t number) {
    uint64_t halves = number / 10000 | number % 10000 << 32;
    uint64_t hundreds = halves * 10486 >> 20 & UINT64_C(0x0000007f0000007f);
    uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000f000f000f000f);
    uint64_t digits = tens | (pairs - 10 * tens) << 8;
    unsigned zeros = (unsigned)__builtin_ctzl(digits) / 8;
    digits = (digits | UINT64_C(0x3030303030303030)) >> 8 * zeros;
    memcpy(to, &digits, sizeof digits);
    return to + sizeof digits - zeros;
}

char *digits_of(char *to, int64_t number) {
    uint64_t rest = (uint64_t)number;
    if (rest < 10) {
        *to = (char)('0' + rest);
        return to + 1;
    }
    if (rest < 100000000) return short_digits_of(to, rest);
    if (number < 0) {
        *to++ = '-';
        rest = -rest;
    }
    char *end = to + 1;
    for (uint64_t power = 10; power <= rest; power *= 10) end++;
    for (char *at = end; at > to; rest /= 10) *--at = (char)('0' + rest % 10);
    return end;
}

void text_number(struct text *text, int64_t number) {
    char digits[NUMBER_MAX_DIGITS];
    text_bytes(text, digits, (size_t)(digits_of(digits, number) - digits));
}

void text_hex_number(struct text *text, uint64_t number) {
    for (int shift = (63 - __builtin_clzl(number | 1)) / 4 * 4; shift >= 0; shift -= 4)
        text_bytes(text, &"0123456789abcdef"[number >> shift & 15], 1);
}

void text_hex(struct text *text, const unsigned char *bytes, size_t length) {
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < length; i++)
        text_bytes(text, (char[]){digits[bytes[i] >> 4], digits[bytes[i] & 15]}, 2);
}

void text_copy(char *to, size_t size, const char *string) {
    struct text text = text_in(to, size);
    text_add(&text, string);
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void cut_library_suffix(char *name) {
    for (char *at = name; *at && (at = strstr(at + 1, ".so"));)
        if (!at[3] || at[3] == '.') *at = '\0';
}

/* What follows the glob's first element if that accepts the letter, else NULL. */
static const char *accept(const char *glob, unsigned char letter) {
    if (*glob == '?') return glob + 1;
    if (*glob == '[') {
        bool negated = glob[1] == '!' || glob[1] == '^';
        const char *at = glob + 1 + negated;
        const char *close = *at ? strchr(at + 1, ']') : NULL;
        if (close) {
            bool within = false;
            while (at < close) {
                const char *last = at[1] == '-' && at + 2 < close ? at + 2 : at;
                within |= (unsigned char)*at <= letter && letter <= (unsigned char)*last;
                at = last + 1;
            }
            return within != negated ? close + 1 : NULL;
        }
    }
    if (*glob == '\\' && glob[1]) glob++;
    return (unsigned char)*glob == letter ? glob + 1 : NULL;
}

bool glob_matches(const char *glob, const char *string) {
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*string) {
        if (*glob == '*') {
            after_star = ++glob;
            star_end = string;
        } else if ((glob = accept(glob, (unsigned char)*string))) {
            string++;
        } else if (after_star) {
            glob = after_star;
            string = ++star_end;
        } else {
            return false;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}
