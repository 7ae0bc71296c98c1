#include "report/mcp/tools.h"

#include "report/mcp/call.h"

#define INTEGER(name_, ...) \
    { .name = name_, .type = JSON_INTEGER, .help = __VA_ARGS__ }
#define STRING(name_, ...) \
    { .name = name_, .type = JSON_STRING, .help = __VA_ARGS__ }
#define BOOLEAN(name_, help_) \
    { .name = (name_), .type = JSON_TRUE, .help = (help_) }
#define PARAMETERS(...) ((const struct parameter[]){__VA_ARGS__, {0}})
#define OUTPUTS(...) ((const struct output_key[]){__VA_ARGS__, {0}})

#define TOP INTEGER("top", "Rows in each list (10).", .least = 1, .most = 100)
#define OFFSET INTEGER("offset", "Rows to skip (0).")
#define SNAPSHOT                                                                                 \
    INTEGER("snapshot",                                                                          \
            "The snapshot to describe, by number or label (the last, or now if it is running).", \
            .or_label = true)
#define PROCESS \
    { "process", "object", "The process that this is about." }
#define COUNTS "live_bytes, live_blocks, at_peak_bytes, allocs, alloc_bytes and temporary"

const struct tool tools[] = {
    {.name = "perf",
     .title = "Frame and request records",
     .description =
         "Gives frame and request records from a number on, oldest first: wall time, phases, "
         "spans, hostcalls and allocations. To follow a running process, pass each "
         "answer's `next` as `since`. For percentiles of all that ran, use `summary`.",
     .parameters =
         PARAMETERS(INTEGER("since", "The first record's number (0)."),
                    INTEGER("max", "The most records to give (20).", .least = 1, .most = 200),
                    BOOLEAN("worst", "Give the slowest records instead, the slowest first."),
                    STRING("name", "Give the slowest requests of this name instead.")),
     .outputs =
         OUTPUTS(PROCESS, {"records", "array", "Frames and requests. Times are in microseconds."},
                 {"next", "integer", "The number to ask for next."},
                 {"dropped", "integer", "Records from `since` on that are no longer kept."}),
     .of_subject = answer_perf},
    {.name = "summary",
     .title = "Summary of a process or a service",
     .description = "Start here. Gives the heap in all and by tag, thread and call site, where its "
                    "resident memory is, what grows, its costliest entry points, and its frame and "
                    "request times, with the slowest and the leaking pages in `requests.names`; a "
                    "`partial` one's bytes may be too low, and an `unsure` one's also too high. "
                    "Sizes are bytes asked for.",
     .parameters = PARAMETERS(
         SNAPSHOT,
         BOOLEAN("at_peak",
                 "Rank by bytes held at the peak, which suits a program that has ended."),
         TOP),
     .outputs =
         OUTPUTS(PROCESS, {"heap", "object", "The totals, with peak_bytes."},
                 {"tags", "array", "Rows of name, " COUNTS "."},
                 {"threads", "array", "The same, by thread."},
                 {"sites", "array", "The same, by function and line."},
                 {"snapshots", "array", "The latest snapshots, whose `seq` other tools take."}),
     .of_subject = answer_summary},
    {.name = "diff",
     .title = "What grew",
     .description =
         "Gives what grew or shrank by tag, thread and call site: between two snapshots, or "
         "from a baseline run to this one, matched by name. To find a leak, take a "
         "`snapshot`, exercise the program, take another, and compare the two.",
     .parameters =
         PARAMETERS(INTEGER("from", "The number or label to start from (0, or a baseline's last).",
                            .or_label = true),
                    INTEGER("to", "The number or label to end at (the last).", .or_label = true),
                    STRING("baseline", "Another trace or folder to start from."),
                    BOOLEAN("at_peak", "Compare what was held at the peak."), TOP),
     .outputs = OUTPUTS({"live_bytes", "integer", "The change in all."},
                        {"tags", "array", "Signed changes, the largest first."},
                        {"threads", "array", "The same, by thread."},
                        {"sites", "array", "The same, by function."}),
     .of_subject = answer_diff},
    {.name = "snapshot",
     .title = "Take a snapshot",
     .description = "Adds a snapshot to the trace of each running process, and gives its number, "
                    "or for several "
                    "processes their label, for `diff`. It "
                    "sends no signal and does not pause the process.",
     .writes = true,
     .parameters = PARAMETERS(
         STRING("label", "A new name for the snapshot (for several processes, snap-N).")),
     .outputs = OUTPUTS(PROCESS, {"seq", "integer", "The new snapshot's number."},
                        {"heap", "object", "Its totals."}),
     .of_subject = answer_snapshot},
    {.name = "sites",
     .title = "Call sites and stacks",
     .description =
         "Gives the places in the code that allocate, with file and line where known; for one "
         "tag, thread or function if asked. With `stacks`, gives each whole call stack.",
     .parameters = PARAMETERS(
         STRING("tag", "Only this tag."), STRING("thread", "Only threads of this name."),
         STRING("function", "Only sites in this function."),
         STRING("rank", "What to rank by (live).",
                .choices = (const char *const[]){"live", "peak", "allocs", "temporary", NULL}),
         BOOLEAN("stacks", "A row for each stack, with `calls`, innermost first."), SNAPSHOT, TOP,
         OFFSET),
     .outputs = OUTPUTS(PROCESS, {"total", "object", "The sum of every row that matches."},
                        {"sites", "array", "Rows of function, module, file, line, " COUNTS "."}),
     .of_subject = answer_sites},
    {.name = "leaks",
     .title = "What is lost, and who holds the rest",
     .description =
         "Scans each running process, pausing it briefly, or gives the last scan of one that has "
         "ended. It tells memory that nothing points at from memory that a variable keeps, and "
         "names the variable. Call it twice to see which holder grew.",
     .writes = true,
     .parameters =
         PARAMETERS(BOOLEAN("stored", "Make no new scan, and give the last."),
                    STRING("label", "A new name for the scan's snapshot."),
                    INTEGER("from", "The scan to compare with, by its snapshot (the one before).",
                            .or_label = true),
                    INTEGER("to", "Give that scan, and make no new one.", .or_label = true), TOP),
     .outputs = OUTPUTS({"lost", "object", "The bytes, blocks and sites that nothing points at."},
                        {"held", "object", "The same, for what the program can reach."},
                        {"runtime", "object", "The same, for what libc and the loader keep."},
                        {"holders", "array",
                         "Rows of root, bytes, blocks, path, change_bytes and moved_bytes (taken "
                         "over, not grown)."},
                        {"pinned", "array", "Sites whose blocks keep free memory resident."}),
     .of_subject = answer_leaks},
    {.name = "processes",
     .title = "Profiled processes",
     .description = "Lists the processes in an output folder, of every run, the newest first: pid, "
                    "program, whether it is running, its trace and its heap.",
     .parameters = PARAMETERS(TOP, OFFSET),
     .outputs = OUTPUTS(
         {"processes", "array", "Rows of pid, ppid, program, run, state, trace and heap totals."}),
     .answer = answer_processes},
    {0},
};
