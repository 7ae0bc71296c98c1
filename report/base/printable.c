#include "report/base/printable.h"

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

#include "report/base/array.h"
#include "report/base/names.h"
#include "report/base/progress.h"

/* These would make a terminal show what follows in another order. */
static bool reorders_text(wchar_t character) {
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

const char *printable_within(const char *text, size_t columns) {
    static locale_t utf8;
    if (!utf8) utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);

    const char *end = text + strlen(text);
    char *result = xmalloc(strlen("\\xNN") * strlen(text) + sizeof "...");
    char *out = result;
    char *cut = result;
    size_t width = 0;
    while (text < end && width <= columns) {
        wchar_t character;
        size_t length = mbrtowc(&character, text, (size_t)(end - text), &(mbstate_t){0});
        if (length > (size_t)(end - text) || wcwidth(character) < 0 || reorders_text(character)) {
            out += snprintf(out, sizeof "\\xNN", "\\x%02x", (unsigned char)*text++);
            width += strlen("\\xNN");
        } else {
            out = mempcpy(out, text, length);
            text += length;
            width += (size_t)wcwidth(character);
        }
        if (width + strlen("...") <= columns) cut = out;
    }
    *out = '\0';
    if (width > columns) memcpy(cut, "...", sizeof "...");

    uselocale(previous);
    const char *name = name_of(result);
    free(result);
    return name;
}

const char *printable(const char *text) {
    return printable_within(text, SIZE_MAX);
}

void complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vprintf(format, arguments);
    va_end(arguments);
    progress_clear();
    fprintf(stderr, "heaptag: %s\n", printable(text));
    free(text);
}
