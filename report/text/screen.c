#include "report/text/screen.h"

enum { LINES_USUAL = 40 };

/* The fullest first. */
static const struct ration rations[] = {
    {{[BY_TAG] = 5, [BY_THREAD] = 3, [BY_SITE] = 5}, .scopes = 5, .calls = 5, .processes = 5, true},
    {{[BY_TAG] = 4, [BY_THREAD] = 2, [BY_SITE] = 5}, .scopes = 4, .calls = 3, .processes = 4, true},
    {{[BY_TAG] = 3, [BY_THREAD] = 2, [BY_SITE] = 4}, .scopes = 3, .calls = 2, .processes = 3, true},
    {{[BY_TAG] = 3, [BY_SITE] = 4}, .scopes = 3, .calls = 2, .processes = 3, true},
    {{[BY_TAG] = 3, [BY_SITE] = 3}, .scopes = 3, .processes = 3},
    {{[BY_TAG] = 2, [BY_SITE] = 3}, .scopes = 1, .processes = 2},
    {{[BY_TAG] = 1, [BY_SITE] = 2}, .scopes = 1, .processes = 1},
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
