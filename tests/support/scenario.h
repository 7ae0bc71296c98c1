/* Playing a scenario of a fixture (tests/fixtures/fixture.h) natively and then preloaded. */
#pragma once

#include "tests/support/trace.h"

enum { MARKER_BYTES = 5 << 20 };

struct scenario {
    const char *fixture, *name;
    const char *const *settings; /* for both runs */
    const char *rules;           /* the text of a rules file */
    const char *shell;           /* commands for a shell that then becomes the program */
};

/* Each of these takes ("heap/counting", "peak"), then perhaps .settings, .rules or .shell, and
 * first empties ./heaptag.out. The scenario must print "ok" natively, and preloaded it must give
 * the same output and status. */
#define behaves_natively(...) play_both_ways((struct scenario){.fixture = __VA_ARGS__})
/* Its trace must also be finished and hold the marker. Gives the last snapshot. */
#define final_snapshot(...) finished_snapshot(behaves_natively(__VA_ARGS__).pid)
/* Its report, which may come from a ledger, must also hold the marker. Gives the report. */
#define final_report(...) marked_report(behaves_natively(__VA_ARGS__).pid)

/* False only where the scenario says that this machine lacks something. If it fails, so does the
 * test. */
bool can_run(const char *fixture_name, const char *scenario);

struct outcome play_both_ways(struct scenario scenario);
json_t *finished_snapshot(pid_t pid);
json_t *marked_report(pid_t pid);
/* The trace of a process's first image. */
const char *trace_path_of(pid_t pid);
/* The setting that puts a program on jemalloc. */
const char *with_jemalloc(void);

/* A tag's live blocks and bytes. */
#define assert_tag_holds(snapshot, tag, blocks, bytes) \
    do {                                               \
        json_t *tag_ = row(snapshot, "tags", tag);     \
        assert_number(tag_, "live_blocks", blocks);    \
        assert_number(tag_, "live_bytes", bytes);      \
    } while (0)
/* All that a tag has allocated. */
#define assert_tag_allocated(snapshot, tag, blocks, bytes) \
    do {                                                   \
        json_t *tag_ = row(snapshot, "tags", tag);         \
        assert_number(tag_, "allocs", blocks);             \
        assert_number(tag_, "alloc_bytes", bytes);         \
    } while (0)
#define assert_tag_unused(snapshot, tag)                   \
    do {                                                   \
        json_t *unused_ = find_row(snapshot, "tags", tag); \
        if (unused_) assert_number(unused_, "allocs", 0);  \
    } while (0)
