#include "report/time/clients.h"

#include <string.h>

#include "report/time/text.h"

static const char *count_at(const json_t *object, const char *key) {
    return format_count(amount_at(object, key), false);
}

const char *format_connections(const json_t *holder) {
    const json_t *totals = json_object_get(holder, "connections");
    return totals ? name_printf("%s new, %s worker, %s request", count_at(totals, "new"),
                                count_at(totals, "worker"), count_at(totals, "request"))
                  : NULL;
}

/* Over the rows of `module_loads`; a NULL `when` or `outcome` takes any. */
static int64_t sum(const struct timing *timing, const char *when, const char *outcome,
                   const char *key) {
    const json_t *rows = json_object_get(timing->line, "module_loads");
    int64_t total = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if ((!when || strcmp(name_at(row, "when"), when) == 0) &&
            (!outcome || strcmp(name_at(row, "outcome"), outcome) == 0))
            total = amounts_sum(total, amount_at(row, key));
    }
    return total;
}

static void print_loads(const struct output *output, const struct timing *timing, const char *when,
                        const char *title) {
    static const char *const outcomes[][2] = {{"loaded", "loaded"},
                                              {"already_loaded", "already loaded"},
                                              {"failed", "failed"},
                                              {"mapped", "timed until mapped"},
                                              {"untimed", "dlopen only counted"}};
    if (!sum(timing, when, NULL, "count")) return;
    fprintf(output->stream, "modules %s", title);
    char lead = ':';
    for (size_t i = 0; i < sizeof outcomes / sizeof *outcomes; i++) {
        int64_t count = sum(timing, when, outcomes[i][0], "count");
        int64_t total_ns = sum(timing, when, outcomes[i][0], "total_ns");
        if (!count) continue;
        fprintf(output->stream, "%c %s %s", lead, format_count(count, false), outcomes[i][1]);
        if (total_ns) fprintf(output->stream, " (%s)", format_duration(total_ns));
        lead = ',';
    }
    fputc('\n', output->stream);
}

void print_clients(const struct output *output, const struct timing *timing) {
    const char *connections = format_connections(timing->line);
    if (connections) fprintf(output->stream, "MySQL connections in requests: %s\n", connections);
    print_loads(output, timing, "startup", "at start-up");
    print_loads(output, timing, "on_demand", "on demand");
    int64_t link_ns = sum(timing, NULL, NULL, "link_ns");
    if (link_ns)
        fprintf(output->stream, "  finding %s, mapping %s, relocating and constructors %s\n",
                format_duration(sum(timing, NULL, NULL, "find_ns")),
                format_duration(sum(timing, NULL, NULL, "map_ns")), format_duration(link_ns));
}

void clients_limits(const struct timing *timing, struct limits *limits) {
    int64_t untimed = sum(timing, NULL, "untimed", "count");
    if (untimed)
        limits_add(limits, "dlopen_untimed",
                   "%s of dlopen could not be timed without changing where the loader searches; "
                   "`map` has the time until their modules were mapped",
                   format_counted(untimed, "call"));
}
