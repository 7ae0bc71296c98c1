#include "report/render/text.h"

#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "report/base/array.h"
#include "report/base/names.h"
#include "report/base/progress.h"

struct output output_to(FILE *stream) {
    struct output output = {.stream = stream, .terminal = isatty(fileno(stream))};
    const char *no_colour = getenv("NO_COLOR");
    const char *term = getenv("TERM");
    output.colour =
        output.terminal && !(no_colour && *no_colour) && !(term && strcmp(term, "dumb") == 0);
    struct winsize size;
    if (output.terminal && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0)
        output.width = size.ws_col;
    return output;
}

void print_styled(const struct output *output, enum style style, const char *format, ...) {
    static const int codes[] = {[STYLE_BOLD] = 1,  [STYLE_DIM] = 2,     [STYLE_BAR] = 36,
                                [STYLE_GREW] = 31, [STYLE_SHRANK] = 32, [STYLE_WARNING] = 33};
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (output->colour)
        fprintf(output->stream, "\033[%dm%s\033[0m", codes[style], text);
    else
        fputs(text, output->stream);
    free(text);
}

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
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    progress_clear();
    fprintf(stderr, "heaptag: %s\n", printable(text));
    free(text);
}
