#include "report/text/list.h"

#include <string.h>

enum { LINE_WIDTH = 100 };

struct list list_begin(const struct output *output, enum style style, const char *title) {
    print_styled(output, style, "%s", title);
    return (struct list){.output = output, .column = strlen(title)};
}

void list_add(struct list *list, char separator, const char *item) {
    size_t width = list->output->width ? list->output->width : LINE_WIDTH;
    bool wraps = list->items && list->column + strlen(item) + 3 > width;
    fprintf(list->output->stream, "%c%s %s", list->items++ ? separator : ':', wraps ? "\n " : "",
            item);
    list->column = (wraps ? 0 : list->column) + strlen(item) + 2;
}

void list_end(const struct list *list) {
    fputc('\n', list->output->stream);
}
