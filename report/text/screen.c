#include "report/text/screen.h"

enum { LINES_USUAL = 40 };

/* The fullest first: rows of tags, threads and sites; of scopes, hostcalls and processes. */
#define RATION(tags, threads, sites, ...) \
    { {[BY_TAG] = (tags), [BY_THREAD] = (threads), [BY_SITE] = (sites)}, __VA_ARGS__ }
static const struct ration rations[] = {
    RATION(5, 3, 5, 5, 5, 5, DETAIL_LOADS),  RATION(4, 2, 5, 4, 3, 4, DETAIL_LOADS),
    RATION(3, 2, 4, 3, 2, 3, DETAIL_LOADS),  RATION(3, 0, 4, 3, 2, 3, DETAIL_LOADS),
    RATION(3, 0, 3, 3, 0, 3, DETAIL_WAITS),  RATION(2, 0, 3, 1, 0, 2, DETAIL_WAITS),
    RATION(2, 0, 3, 1, 0, 1, DETAIL_MEMORY), RATION(2, 0, 3, 0, 0, 0, DETAIL_MEMORY),
    RATION(2, 0, 3, 0, 0, 0, DETAIL_LEAST),  RATION(0, 0, 2, 0, 0, 0, DETAIL_LEAST),
};

/* A line that is wider than the terminal takes several. */
static size_t count_lines(const char *text, size_t width) {
    size_t lines = 0, column = 0;
    for (; *text; text++) {
        if (*text == '\033') {
            while (text[1] && *text != 'm') text++;
        } else if (*text == '\n') {
            lines += 1 + (width && column ? (column - 1) / width : 0);
            column = 0;
        } else {
            column += (*text & 0xc0) != 0x80;
        }
    }
    return lines;
}

void print_on_a_screen(const struct output *output, answer_printer *print, void *answer,
                       const struct view *view) {
    struct view cut = *view;
    cut.ration = rations;
    if (view->only || view->processes || view->entries || view->top) {
        print(output, answer, &cut);
        return;
    }
    /* The prompt that follows needs a line too. */
    size_t most = output->height ? output->height - 1 : LINES_USUAL;
    for (bool done = false; !done; cut.ration++) {
        char *text;
        size_t length;
        struct output trial = *output;
        if (!(trial.stream = open_memstream(&text, &length))) xmalloc_failed(BUFSIZ);
        print(&trial, answer, &cut);
        if (fclose(trial.stream) != 0) xmalloc_failed(BUFSIZ);
        done = count_lines(text, output->width) <= most ||
               cut.ration == &rations[COUNT_OF(rations) - 1];
        if (done) fputs(text, output->stream);
        free(text);
    }
}
