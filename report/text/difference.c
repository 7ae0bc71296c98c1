#include "report/text/text.h"

enum { CHANGES_NAMED = 3, TAG_WIDTH = 60, LIMITS_SHOWN = 8 };

static const char *describe_span(const struct difference *difference) {
    const struct moment *from = &difference->from;
    const struct moment *to = &difference->to;
    const char *when = difference->measure == COUNTER_AT_PEAK_BYTES ? " at the peak" : "";
    if (difference->frames)
        return name_printf(" from frame 0 to %lld", (long long)difference->frames);
    if (from->profile == to->profile)
        return name_printf("%s from snapshot %lld to %lld", when, (long long)from->snapshot->seq,
                           (long long)to->snapshot->seq);
    return name_printf("%s from %s to %s", when, printable(lbasename(from->profile->trace.path)),
                       printable(lbasename(to->profile->trace.path)));
}

void print_change_headline(const struct output *output, const struct difference *difference) {
    int64_t change = difference->change.of[difference->measure];
    bool sampled = difference->from.profile->trace.header.sample_bytes ||
                   difference->to.profile->trace.header.sample_bytes;
    if (change)
        print_styled(output, STYLE_BOLD, "heap %s %s%s", change > 0 ? "grew" : "shrank",
                     sampled ? "about " : "", format_bytes(change, false) + (change < 0));
    else
        print_styled(output, STYLE_BOLD, "heap held its size");
    fputs(describe_span(difference), output->stream);

    const struct table *tags = &difference->tables[BY_TAG];
    for (size_t i = 0; i < tags->count && i < CHANGES_NAMED; i++) {
        int64_t bytes = tags->rows[i].counts.of[difference->measure];
        if (bytes)
            fprintf(output->stream, "%s %s %s", i ? "," : ":",
                    printable_within(tags->rows[i].name, TAG_WIDTH), format_bytes(bytes, true));
    }
    fputc('\n', output->stream);
}

void print_difference(const struct output *output, struct difference *difference,
                      const struct subject *from_subject, const struct subject *to_subject,
                      const struct view *view) {
    const struct counts *from = &difference->from.heap;
    const struct counts *to = &difference->to.heap;
    enum footprint_lead lead =
        difference->measure == COUNTER_LIVE_BYTES
            ? footprint_lead(&difference->footprint, difference->change.live_bytes)
            : LEAD_HEAP;
    print_footprint_lead(output, &difference->footprint, lead, describe_span(difference));
    print_change_headline(output, difference);
    fprintf(output->stream, "live %s to %s, peak %s to %s, allocations %s\n",
            format_bytes(from->live_bytes, false), format_bytes(to->live_bytes, false),
            format_bytes(from->at_peak_bytes, false), format_bytes(to->at_peak_bytes, false),
            format_count(difference->change.allocs, true));
    print_footprint_rest(output, &difference->footprint, lead);
    print_choice(output, from_subject);
    if (to_subject != from_subject) print_choice(output, to_subject);
    if (view->mappings)
        print_mapping_changes(output, &difference->footprint, view);
    else
        print_tables(output, difference->tables, difference->measure, true, view);
    fputc('\n', output->stream);
    print_limits(output, difference_limits(difference), LIMITS_SHOWN);
    if (difference->from.profile != difference->to.profile)
        fprintf(output->stream, "trace: %s\n", printable(difference->from.profile->trace.path));
    fprintf(output->stream, "trace: %s\n", printable(difference->to.profile->trace.path));
}
