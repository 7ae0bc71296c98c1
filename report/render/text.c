#include "report/render/text.h"

#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "report/base/array.h"
#include "report/base/names.h"
#include "report/base/progress.h"
#include "report/trace/counts.h"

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

static const char *sign_of(int64_t value, bool sign) {
    if (value < 0) return "-";
    return sign && value > 0 ? "+" : "";
}

const char *format_bytes(int64_t bytes, bool sign) {
    static const char units[] = "KMGTPE";
    uint64_t size = magnitude(bytes);
    if (size < 1024) return name_printf("%s%" PRIu64 " B", sign_of(bytes, sign), size);
    for (unsigned unit = 0;; unit++) {
        unsigned shift = 10 * (unit + 1);
        uint64_t one = UINT64_C(1) << shift;
        uint64_t tenths = 10 * (size >> shift) + ((10 * (size % one) + one / 2) >> shift);
        if (tenths < 10240)
            return name_printf("%s%" PRIu64 ".%" PRIu64 " %cB", sign_of(bytes, sign), tenths / 10,
                               tenths % 10, units[unit]);
    }
}

const char *format_count(int64_t count, bool sign) {
    char digits[32];
    char *start = digits + sizeof digits - 1;
    *start = '\0';
    uint64_t rest = magnitude(count);
    for (int place = 0; rest || !place; place++, rest /= 10) {
        if (place && place % 3 == 0) *--start = ',';
        *--start = (char)('0' + rest % 10);
    }
    return name_printf("%s%s", sign_of(count, sign), start);
}

const char *format_counted(int64_t count, const char *noun) {
    return name_printf("%s %s%s", format_count(count, false), noun, count == 1 ? "" : "s");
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
