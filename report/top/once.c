#include <poll.h>

#include "report/base/progress.h"
#include "report/text/tables.h"
#include "report/top/top.h"

enum { NAME_WIDTH = 160 };

static void print_list(const struct output *output, struct watch *watch,
                       const struct outline *outline, size_t rows) {
    FILE *stream = output->stream;
    struct listing listing = listing_of(watch, outline);
    if (!listing.count) return;
    fputc('\n', stream);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        fprintf(stream, "%*s ", COLUMN_WIDTH, column_title(outline->list, column));
    fprintf(stream, " %s\n", list_noun(outline->list));
    for (size_t i = 0; i < listing.count && i < rows; i++) {
        const struct line *line = &listing.rows[i];
        for (size_t column = 0; column < COLUMN_COUNT; column++)
            fprintf(stream, "%*s ", COLUMN_WIDTH, figure_text(watch, outline->list, line, column));
        const char *note = line_note(watch, outline->list, line);
        fprintf(stream, " %s%s%s\n", name_within(output, line->name, NAME_WIDTH), note ? "  " : "",
                note ? name_within(output, note, NAME_WIDTH) : "");
    }
    if (listing.count > rows)
        fprintf(stream, "%*s and %zu more\n", COLUMN_COUNT * (COLUMN_WIDTH + 1), "",
                listing.count - rows);
    free(listing.rows);
}

bool top_once(const struct output *output, struct watch *watch, const struct top_options *options,
              struct failure *failure) {
    poll(NULL, 0, (int)(1000 * options->interval_seconds));
    if (!watch_read(watch, failure))
        return fail(failure, "no second reading, so no rates: %s", failure->text);
    progress_clear();
    char *lines[HEADLINES_MAX];
    size_t count = headlines(watch, lines);
    for (size_t i = 0; i < count; i++) {
        fprintf(output->stream, "%s\n", lines[i]);
        free(lines[i]);
    }
    struct outline outline = options->outline;
    if (options->one_list) print_list(output, watch, &outline, options->rows);
    for (outline.list = 0; !options->one_list && outline.list < LIST_STACKS; outline.list++)
        if (list_is_offered(watch, outline.list))
            print_list(output, watch, &outline, options->rows);
    if (watch_limits(watch)->count) fputc('\n', output->stream);
    print_limits(output, watch_limits(watch), SIZE_MAX);
    return true;
}
