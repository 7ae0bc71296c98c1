#include "report/text/leaks.h"

#include <string.h>

#include "report/text/text.h"

enum {
    NAME_COLUMNS = 48,
    ROWS_USUAL = 5,
    LIMITS_SHOWN = 4,
    STEPS_SHOWN = 6,
    PINNED_WORTH_A_LINE = 1 << 20,
};

static const char *bytes_text(int64_t bytes) {
    return format_bytes(bytes, false);
}

static const char *site_text(const struct output *output, const struct place *site) {
    const char *where = whereabouts(site, true);
    return name_printf("%s%s%s", name_within(output, site->function, NAME_COLUMNS),
                       where ? " " : "", where ? name_within(output, where, NAME_COLUMNS) : "");
}

static const char *holder_text(const struct output *output, const struct keeper *holder) {
    const char *name = holder->field ?: holder->name, *mark = holder->shared ? SHARED_MARK : "";
    name = name_within(output, name_printf("%.*s", (int)(strlen(name) - strlen(mark)), name),
                       3 * (size_t)NAME_COLUMNS / 2);
    return name_printf(holder->is_variable ? "`%s`%s" : "%s%s", name, mark);
}

/* A long path keeps its two ends. Steps in one function are one, unless they are a script's lines.
 */
static const char *path_text(const struct output *output, const struct leaks *leaks,
                             const struct keeper *holder, size_t most) {
    ARRAY(const char *) steps = {0};
    for (const struct keeper *step = holder; (step = keeper_next(leaks, holder, step));) {
        const char *name = step->site->interpreted
                               ? site_text(output, step->site)
                               : name_within(output, step->site->function, NAME_COLUMNS);
        if (!steps.count || steps.rows[steps.count - 1] != name) *array_add(&steps) = name;
    }
    const char *text = "";
    for (size_t i = 0; i < steps.count; i++) {
        bool left_out = !output->whole_names && i >= most / 2 && i + (most + 1) / 2 < steps.count;
        if (!left_out || i == most / 2)
            text = name_printf("%s%s%s", text, i ? " > " : "", left_out ? "..." : steps.rows[i]);
    }
    free(steps.rows);
    return text;
}

static int64_t change_of(struct portion now, struct portion before) {
    return wrapping_add(now.bytes, before.bytes, -1);
}

/* The site whose heads, with what hangs on them, are largest. One that is suppressed comes last. */
static const struct row *chief_loser(const struct leaks *leaks) {
    const struct row *chief = NULL;
    long double most = 0;
    for (size_t i = 0; i < leaks->findings.count; i++) {
        const struct findings *findings = &leaks->findings.rows[i];
        long double bytes =
            (long double)findings->of[FOUND_HEADS].bytes + findings->of[FOUND_HANGING].bytes;
        if (findings->suppressed.blocks == findings->of[FOUND_LOST].blocks) bytes = -1;
        if (!findings->of[FOUND_HEADS].blocks || (chief && bytes <= most)) continue;
        chief = &leaks->sites.rows[i];
        most = bytes;
    }
    return chief;
}

static void print_lost_line(const struct output *output, const struct leaks *leaks) {
    struct portion lost = leaks->whole.of[FOUND_LOST];
    bool doubted = false;
    array_each (limit, &leaks->limits) doubted |= limit_doubts(limit, OF_LOST);
    print_styled(output, STYLE_BOLD, "lost %s%s", doubted ? "at least " : "",
                 bytes_text(lost.bytes));
    if (lost.blocks) fprintf(output->stream, " in %s", format_counted(lost.blocks, "block"));
    if (leaks->whole.suppressed.blocks)
        fprintf(output->stream, " (%s suppressed)", bytes_text(leaks->whole.suppressed.bytes));
    const struct row *chief = chief_loser(leaks);
    if (chief) fprintf(output->stream, ": %s", site_text(output, chief->site));
    index_array doubtful = leaks_sites_with(leaks, FOUND_DOUBTFUL);
    if (doubtful.count)
        fprintf(output->stream, "; %s more may be lost: %s",
                bytes_text(leaks->whole.of[FOUND_DOUBTFUL].bytes),
                site_text(output, leaks->sites.rows[*doubtful.rows].site));
    free(doubtful.rows);
    fputc('\n', output->stream);
}

static void print_held_line(const struct output *output, const struct leaks *leaks) {
    print_styled(output, STYLE_BOLD, "held %s", bytes_text(leaks->whole.of[FOUND_HELD].bytes));
    for (size_t i = 0; i < leaks->holders.count && i < 2; i++) {
        const struct keeper *holder = &leaks->keepers.rows[leaks->holders.rows[i]];
        if (!holder->kept.blocks) break;
        fprintf(output->stream, i ? ", %s %s" : ": %s keeps %s", holder_text(output, holder),
                bytes_text(holder->kept.bytes));
        if (!i && holder->children.count && !holder->python)
            fprintf(output->stream, " (%s)", path_text(output, leaks, holder, 2));
    }
    fputc('\n', output->stream);
}

static void print_change_line(const struct output *output, const struct leaks *leaks) {
    const struct findings *whole = &leaks->whole;
    const struct keeper *grown = NULL;
    array_each (index, &leaks->holders) {
        const struct keeper *holder = &leaks->keepers.rows[*index];
        if (holder_growth(holder) > (grown ? holder_growth(grown) : 0)) grown = holder;
    }
    fprintf(output->stream, "since the %s: lost %s, held %s",
            leaks->scanned.count > 1
                ? name_printf("earlier scan of %s%s",
                              leaks->compared < leaks->scanned.count
                                  ? name_printf("%zu of the ", leaks->compared)
                                  : "",
                              format_processes(leaks->scanned.count))
                : name_printf("scan at snapshot %lld", (long long)leaks->scanned.rows->earlier_seq),
            format_bytes(change_of(whole->of[FOUND_LOST], whole->before[FOUND_LOST]), true),
            format_bytes(change_of(whole->of[FOUND_HELD], whole->before[FOUND_HELD]), true));
    if (grown)
        fprintf(output->stream, "; %s grew most, by %s", holder_text(output, grown),
                bytes_text(holder_growth(grown)));
    fputc('\n', output->stream);
}

/* The site that pins most, if that is a tenth of all that is free; or -1. */
static int64_t chief_pinner(const struct leaks *leaks) {
    index_array sites = leaks_sites_with(leaks, FOUND_PINNED);
    int64_t chief = sites.count ? (int64_t)sites.rows[0] : -1;
    free(sites.rows);
    return chief >= 0 &&
                   leaks->findings.rows[chief].of[FOUND_PINNED].bytes >= leaks->free_bytes / 10
               ? chief
               : -1;
}

static void print_free_line(const struct output *output, const struct leaks *leaks) {
    print_styled(output, STYLE_BOLD, "%s of free memory stays resident",
                 bytes_text(leaks->free_bytes));
    int64_t chief = chief_pinner(leaks);
    const struct portion *of = chief >= 0 ? leaks->findings.rows[chief].of : NULL;
    if (of)
        fprintf(output->stream, ", %s of it pinned by %s from %s",
                bytes_text(of[FOUND_PINNED].bytes), bytes_text(of[FOUND_PINNING].bytes),
                site_text(output, leaks->sites.rows[chief].site));
    fprintf(output->stream, "; a trim would give back %s\n", bytes_text(leaks->trimmable_bytes));
}

static bool free_matters(const struct leaks *leaks) {
    return !leaks->free_unknown && leaks->free_bytes >= PINNED_WORTH_A_LINE;
}

static void print_headlines(const struct output *output, const struct leaks *leaks) {
    print_lost_line(output, leaks);
    print_held_line(output, leaks);
    if (leaks->compared) print_change_line(output, leaks);
    if (free_matters(leaks)) print_free_line(output, leaks);
}

static void print_heading(const struct output *output, const struct leaks *leaks,
                          const char *figure, const char *name) {
    print_styled(output, STYLE_DIM, "\n%10s%s%12s  %s", figure,
                 leaks->compared ? "     change" : "", "blocks", name);
    fputc('\n', output->stream);
}

static void print_figures(const struct output *output, const struct leaks *leaks,
                          struct portion now, struct portion before) {
    fprintf(output->stream, "%10s", bytes_text(now.bytes));
    if (leaks->compared)
        fprintf(output->stream, "%11s", format_bytes(change_of(now, before), true));
    fprintf(output->stream, "%12s  ", format_count(now.blocks, false));
}

static void print_rest(const struct output *output, size_t count, size_t top) {
    if (count <= top) return;
    print_styled(output, STYLE_DIM, "%10s  (%zu more; --top shows them)", "", count - top);
    fputc('\n', output->stream);
}

static const char *lost_note(const struct findings *findings) {
    const struct portion *of = findings->of;
    if (findings->suppressed.blocks == of[FOUND_LOST].blocks) return "suppressed";
    if (!of[FOUND_HEADS].blocks) return "hangs on other lost blocks";
    if (!of[FOUND_HANGING].blocks) return NULL;
    return name_printf("%s, with %s hanging on", format_counted(of[FOUND_HEADS].blocks, "head"),
                       bytes_text(of[FOUND_HANGING].bytes));
}

/* Functions are not shortened, since they are for copying into a rule. */
static void print_stacks(const struct output *output, const struct leaks *leaks, uint32_t site,
                         size_t top) {
    index_array stacks = leaks_stacks_of(leaks, site);
    for (size_t i = 0; i < stacks.count && i < top; i++) {
        const struct lost_stack *stack = &leaks->stacks.rows[stacks.rows[i]];
        fprintf(output->stream, "%12s%s from:\n", "", bytes_text(stack->lost.bytes));
        array_each (call, &stack->calls) {
            fprintf(output->stream, "%14s%s", "", printable((*call)->function));
            print_styled(output, STYLE_DIM, "  %s", printable(call_note(*call) ?: ""));
            fputc('\n', output->stream);
        }
    }
    print_rest(output, stacks.count, top);
    free(stacks.rows);
}

static void print_sites(const struct output *output, const struct leaks *leaks, enum found finding,
                        size_t top) {
    index_array sites = leaks_sites_with(leaks, finding);
    bool lost = finding == FOUND_LOST;
    if (sites.count)
        print_heading(output, leaks, lost ? "lost" : "pinned",
                      !lost                ? "pinned by"
                      : leaks->with_stacks ? "site"
                                           : "site (--stacks shows its callers)");
    for (size_t i = 0; i < sites.count && i < top; i++) {
        const struct findings *findings = &leaks->findings.rows[sites.rows[i]];
        struct portion now = {findings->of[lost ? finding : FOUND_PINNING].blocks,
                              findings->of[finding].bytes};
        print_figures(output, leaks, now, findings->before[finding]);
        fputs(site_text(output, leaks->sites.rows[sites.rows[i]].site), output->stream);
        if (lost && lost_note(findings))
            print_styled(output, STYLE_DIM, "  (%s)", lost_note(findings));
        fputc('\n', output->stream);
        if (lost) print_stacks(output, leaks, sites.rows[i], top);
    }
    print_rest(output, sites.count, top);
    free(sites.rows);
}

static void print_holders(const struct output *output, const struct leaks *leaks, size_t top) {
    if (leaks->holders.count)
        print_heading(output, leaks, "held", "holder, and the sites down from it");
    for (size_t i = 0; i < leaks->holders.count && i < top; i++) {
        const struct keeper *holder = &leaks->keepers.rows[leaks->holders.rows[i]];
        print_figures(output, leaks, holder->kept, holder->before);
        fputs(holder_text(output, holder), output->stream);
        print_styled(output, STYLE_DIM, "  %s", path_text(output, leaks, holder, STEPS_SHOWN));
        if (holder->moved_bytes > 0 && holder->moved_bytes > holder_growth(holder) / 10)
            print_styled(output, STYLE_DIM, "  (%s was another's)",
                         bytes_text(holder->moved_bytes));
        fputc('\n', output->stream);
    }
    print_rest(output, leaks->holders.count, top);
}

static void print_footing(const struct output *output, const struct leaks *leaks) {
    const struct scanned *first = leaks->scanned.rows;
    int64_t pause_us = 0;
    array_each (scanned, &leaks->scanned)
        if (scanned->pause_us > pause_us) pause_us = scanned->pause_us;
    fprintf(output->stream, "\nthe runtime keeps %s for itself; ",
            bytes_text(leaks->whole.of[FOUND_RUNTIME].bytes));
    if (leaks->scanned.count > 1)
        fprintf(output->stream, "%s scanned", format_processes(leaks->scanned.count));
    else
        fprintf(output->stream, "%s (pid %lld) scanned at %s",
                name_within(output, first->member->header.program, NAME_COLUMNS),
                (long long)first->member->header.pid,
                pause_us ? name_printf("snapshot %lld", (long long)first->seq) : "exit");
    if (pause_us) fprintf(output->stream, ", with a pause of %s", format_milliseconds(pause_us));
    fputc('\n', output->stream);
}

void print_leaks(const struct output *output, const struct leaks *leaks, size_t top) {
    print_headlines(output, leaks);
    print_sites(output, leaks, FOUND_LOST, top ?: ROWS_USUAL);
    print_holders(output, leaks, top ?: ROWS_USUAL);
    if (free_matters(leaks) && (top || chief_pinner(leaks) >= 0))
        print_sites(output, leaks, FOUND_PINNED, top ?: 3);
    print_footing(output, leaks);
    print_limits(output, &leaks->limits, LIMITS_SHOWN);
}

static bool grows_steadily(const struct growth *growth) {
    return growth->heap.course == COURSE_STEADY || trends_steadiest(&growth->sites) ||
           trends_steadiest(&growth->tags);
}

void print_leak_lead(const struct output *output, const struct summary *summary) {
    struct subject *subject = summary->subject;
    bool running = subject_is_running(subject);
    struct leaks leaks = {0};
    bool at_exit = !running && leaks_stored(&leaks, subject);
    array_each (scanned, &leaks.scanned) at_exit &= !scanned->pause_us;
    if (at_exit) {
        print_lost_line(output, &leaks);
        print_held_line(output, &leaks);
    } else if (grows_steadily(&summary->memory.growth)) {
        print_styled(output, STYLE_DIM, "to tell whether it is lost, and who holds it: %s",
                     running || leaks.scanned.count
                         ? "`heaptag leaks`"
                         : "run with --leaks 1, or `heaptag leaks` while it runs");
        fputc('\n', output->stream);
    }
    leaks_free(&leaks);
}
