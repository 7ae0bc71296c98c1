#include "report/text/output.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "report/base/array.h"
#include "report/base/names.h"
#include "report/base/shorten.h"

struct output output_to(FILE *stream) {
    struct output output = {.stream = stream, .terminal = isatty(fileno(stream))};
    const char *no_colour = getenv("NO_COLOR");
    const char *term = getenv("TERM");
    output.colour =
        output.terminal && !(no_colour && *no_colour) && !(term && strcmp(term, "dumb") == 0);
    struct winsize size;
    if (output.terminal && ioctl(fileno(stream), TIOCGWINSZ, &size) == 0) {
        output.width = size.ws_col;
        output.height = size.ws_row;
    }
    return output;
}

const char *name_within(const struct output *output, const char *name, size_t columns) {
    return output->whole_names ? printable(name) : printable_shortened(name, columns);
}

void print_styled(const struct output *output, enum style style, const char *format, ...) {
    static const int codes[] = {[STYLE_BOLD] = 1,  [STYLE_DIM] = 2,     [STYLE_BAR] = 36,
                                [STYLE_GREW] = 31, [STYLE_SHRANK] = 32, [STYLE_WARNING] = 33};
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vprintf(format, arguments);
    va_end(arguments);
    if (output->colour)
        fprintf(output->stream, "\033[%dm%s\033[0m", codes[style], text);
    else
        fputs(text, output->stream);
    free(text);
}
