/* Every limit: what an answer may have to say about how far it can be trusted. The process, the
 * command's answers, `heaptag check` and docs/codes.md all follow from this table. Traces and
 * ledgers hold the code, so rows may be reordered, but a code never changes. Nothing here allocates
 * or locks. */
#pragma once

/* The groups of figures that a limit can undermine: FIGURE(NAME, words for the manual). */
#define FIGURES(FIGURE)                       \
    FIGURE(HEAP, "live bytes")                \
    FIGURE(ALLOCS, "allocations")             \
    FIGURE(LOST, "lost bytes")                \
    FIGURE(PEAK, "the peak")                  \
    FIGURE(TAGS, "tags")                      \
    FIGURE(THREADS, "threads")                \
    FIGURE(STACKS, "stacks and sites")        \
    FIGURE(NAMES, "function names")           \
    FIGURE(INHERITED, "inherited bytes")      \
    FIGURE(MAPPINGS, "mappings")              \
    FIGURE(RSS, "RSS")                        \
    FIGURE(HISTORY, "earlier snapshots")      \
    FIGURE(SCOPES, "scopes")                  \
    FIGURE(SCOPE_TAGS, "scopes' tags")        \
    FIGURE(HOOKED, "what rules time")         \
    FIGURE(HOSTCALLS, "hostcalls")            \
    FIGURE(CPU, "CPU time")                   \
    FIGURE(FRAMES, "frames")                  \
    FIGURE(REQUESTS, "requests")              \
    FIGURE(BY_NAME, "requests by name")       \
    FIGURE(RUNNING, "requests' running time") \
    FIGURE(REQUEST_HEAP, "requests' memory")  \
    FIGURE(RECORDS, "the list of records")    \
    FIGURE(PROCESSES, "totals over processes")

#define FIGURE_BIT(name, words) FIGURE_BIT_##name,
#define FIGURE_MASK(name, words) OF_##name = 1 << FIGURE_BIT_##name,
enum { FIGURES(FIGURE_BIT) FIGURE_COUNT };

/* Sets of figures, to be joined with `|`. */
enum {
    FIGURES(FIGURE_MASK) OF_EVERYTHING = (1 << FIGURE_COUNT) - 1,
    OF_ALL_HEAP = OF_HEAP | OF_ALLOCS | OF_PEAK | OF_TAGS | OF_THREADS | OF_STACKS,
    OF_REQUEST_WORK = OF_RUNNING | OF_REQUEST_HEAP,
    OF_ALL_TIME =
        OF_SCOPES | OF_HOSTCALLS | OF_CPU | OF_FRAMES | OF_REQUESTS | OF_RECORDS | OF_REQUEST_WORK,
    /* These can fall, so a trace that has lost lines gives no bound on them. */
    OF_THE_MOMENT = OF_HEAP | OF_INHERITED | OF_MAPPINGS | OF_RSS | OF_HISTORY,
};

/* LIMIT(NAME, code, text for the manual, effects). An effect names a set of figures:
 *
 *   .lower_bound   the truth may be higher
 *   .upper_bound   the truth may be lower
 *   .estimate      the truth is near, and `check` works out how near
 *   .unknown       the truth may be anything, whatever else the row says
 *
 * A limit with no effect explains an answer whose figures hold. */
// clang-format off
#define LIMITS(LIMIT) \
    /* Settings and rules */ \
    LIMIT(BAD_SETTING, "bad_setting", "A setting was wrong, and was left out.") \
    LIMIT(BAD_RULE, "bad_rule", "A rule was wrong, and was left out.", \
          .lower_bound = OF_TAGS | OF_HOOKED) \
    LIMIT(SIGNAL_SHARED, "signal_shared", \
          "The program [uses the snapshot signal](leaving-it-on.md#a-program-that-uses-sigusr1), " \
          "so not every one took a snapshot.") \
    LIMIT(RULE_UNMATCHED, "rule_unmatched", "A rule has matched nothing.") \
    LIMIT(RULE_NEEDS_STACKS, "rule_needs_stacks", \
          "This rule needs more than `HEAPTAG_STACKS=caller` records.", .unknown = OF_STACKS) \
    LIMIT(RULE_NEEDS_RUN, "rule_needs_run", \
          "A rule of `--rules` is of a kind that only a run can apply.") \
    LIMIT(INHERITED_NOT_RETAGGED, "inherited_not_retagged", \
          "`--rules` can't change the tags of what a forked child inherited.") \
    LIMIT(SYMBOLS_UNREAD, "symbols_unread", \
          "A module's file is gone or changed, so function rules miss some or all of it.", \
          .lower_bound = OF_TAGS | OF_HOOKED) \
    /* The heap */ \
    LIMIT(SAMPLED, "sampled", "Heap figures are estimates. The text gives their error.", \
          .estimate = OF_ALL_HEAP) \
    LIMIT(PEAK_ERROR, "peak_error", \
          "With several threads the peak has a bound on its error, which the text gives.", \
          .estimate = OF_PEAK) \
    LIMIT(TAG_PEAK_SEEN, "tag_peak_seen", \
          "A tag's peak is the most that it held at the process's peak, at a snapshot or at a " \
          "point of the timeline.") \
    LIMIT(OWN_ALLOCATOR, "own_allocator", "The program's `malloc` never reaches heaptag's.", \
          .lower_bound = OF_ALL_HEAP) \
    LIMIT(ALLOCATOR_UNSEEN, "allocator_unseen", \
          "An [allocator](allocators.md#what-cant-be-counted) is linked in, and none of its " \
          "functions could be hooked.", .lower_bound = OF_ALL_HEAP) \
    LIMIT(ALLOCATOR_PARTIAL, "allocator_partial", \
          "Only some of an [allocator's](allocators.md#what-cant-be-counted) functions could be " \
          "hooked.", .unknown = OF_ALL_HEAP) \
    LIMIT(RUNTIME_HEAP, "runtime_heap", \
          "Much of the memory is in a [runtime's own heap](allocators.md#memory-outside-the-heap), " \
          "such as PHP's or the JVM's.", .lower_bound = OF_ALL_HEAP) \
    LIMIT(OUTSIDE_HEAP, "outside_heap", \
          "Much of the memory is [anonymous, and not in the heap](allocators.md#memory-outside-the-heap).") \
    LIMIT(OWN_MMAP, "own_mmap", "The program's `mmap` never reaches heaptag's.", \
          .lower_bound = OF_MAPPINGS) \
    LIMIT(ATTACHED, "attached", \
          "Everything is counted from an [attach](attach.md), and earlier blocks are in no figure.", \
          .lower_bound = OF_HEAP | OF_PEAK | OF_MAPPINGS) \
    LIMIT(DEEP_BOUND, "deep_bound", \
          "A library loaded with `RTLD_DEEPBIND` allocates and frees unseen.", \
          .lower_bound = OF_ALL_HEAP, .unknown = OF_HEAP | OF_PEAK) \
    LIMIT(DEEP_BOUND_CALLS, "deep_bound_calls", \
          "A library loaded with `RTLD_DEEPBIND` makes its hostcalls and mappings unseen.", \
          .lower_bound = OF_MAPPINGS | OF_HOSTCALLS) \
    LIMIT(OTHER_NAMESPACE, "other_namespace", \
          "The process loaded libraries with `dlmopen`, and nothing that they do is counted.", \
          .lower_bound = OF_ALL_HEAP | OF_MAPPINGS | OF_HOSTCALLS) \
    LIMIT(PYTHON_ARENAS, "python_arenas", \
          "Python's small objects are [not in the heap](python.md), but in mappings.", \
          .lower_bound = OF_ALLOCS, .estimate = OF_HEAP | OF_PEAK | OF_TAGS) \
    LIMIT(PHP_MANAGER, "php_manager", \
          "PHP's values are in [its own manager](allocators.md#memory-outside-the-heap), not in the heap.", \
          .lower_bound = OF_ALLOCS | OF_REQUEST_HEAP) \
    LIMIT(UNCOLLECTED, "uncollected", \
          "Named requests ran in V8, the JVM, Ruby or .NET. Their objects are unseen, and garbage holds its buffers until it is collected.", \
          .lower_bound = OF_REQUEST_HEAP, .upper_bound = OF_REQUEST_HEAP) \
    LIMIT(MISSED_FREE, "missed_free", \
          "Some blocks were freed unseen, and stayed live until their address was reused.", \
          .upper_bound = OF_HEAP | OF_PEAK) \
    LIMIT(JUMPED_OUT, "jumped_out", \
          "A signal handler left the allocator or heaptag by `longjmp`, and a few calls were " \
          "missed.", .lower_bound = OF_ALL_HEAP) \
    LIMIT(UNCOUNTED, "uncounted", "heaptag had no memory to count some calls at all.", \
          .lower_bound = OF_ALL_HEAP | OF_ALL_TIME, .unknown = OF_HEAP | OF_PEAK) \
    LIMIT(INHERITED_UNKNOWN, "inherited_unknown", \
          "There was no room to work out what a forked child inherited.", \
          .unknown = OF_INHERITED) \
    LIMIT(MAPPINGS_MISSED, "mappings_missed", \
          "There was no room to count some [mappings](memory.md#mappings): over 65,535 stacks " \
          "or a million ranges.", .lower_bound = OF_MAPPINGS) \
    LIMIT(TAGS_FULL, "tags_full", "Tags past 4,096 are counted as `(overflow)`.", \
          .lower_bound = OF_TAGS) \
    LIMIT(TAGS_DEEP, "tags_deep", "Tags pushed over 64 deep are counted as `(overflow)`.", \
          .lower_bound = OF_TAGS) \
    LIMIT(THREADS_FULL, "threads_full", \
          "Finished threads past 4,096 names are counted as `(other threads)`.", \
          .lower_bound = OF_THREADS) \
    LIMIT(NAME_CUT, "name_cut", "A name was cut to 255 bytes.") \
    /* Stacks and names */ \
    LIMIT(CALLER_ONLY, "caller_only", \
          "`HEAPTAG_STACKS=caller` ends each stack at its calling site, which may be a wrapper.", \
          .unknown = OF_STACKS) \
    LIMIT(STACK_CUT, "stack_cut", "Some stacks were cut to their innermost 512 calls.", \
          .lower_bound = OF_STACKS) \
    LIMIT(STACK_UNKNOWN, "stack_unknown", \
          "Some stacks end early, at code with neither unwind information nor frame pointers.", .lower_bound = OF_STACKS) \
    LIMIT(FRAME_POINTERS, "frame_pointers", \
          "Some stacks follow frame pointers, and may lack a function that keeps none.", \
          .lower_bound = OF_STACKS) \
    LIMIT(RECURSION_FOLDED, "recursion_folded", \
          "Stacks took an eighth of their [budget](limits.md#memory-for-stacks), so later ones " \
          "show each recursive call once.") \
    LIMIT(STACKS_SHORTENED, "stacks_shortened", \
          "Stacks took half of their [budget](limits.md#memory-for-stacks), so new ones keep " \
          "their innermost 16 calls.", .lower_bound = OF_STACKS) \
    LIMIT(STACKS_DROPPED, "stacks_dropped", \
          "Stacks took all of their [budget](limits.md#memory-for-stacks), so new ones keep only " \
          "their tag.", .lower_bound = OF_STACKS) \
    LIMIT(STACKS_FULL, "stacks_full", "Stacks past 8 million are counted as `(overflow)`.", \
          .lower_bound = OF_TAGS | OF_STACKS) \
    LIMIT(NO_UNWINDER, "no_unwinder", "libunwind could not be set up, so each stack is one call.", \
          .lower_bound = OF_TAGS, .unknown = OF_STACKS) \
    LIMIT(OBJECTS_BRIEF, "objects_brief", \
          "The stacks of [Python's small objects](python.md#sites-stacks-and-rules) have one native call.", \
          .lower_bound = OF_STACKS) \
    LIMIT(INTERPRETER_UNKNOWN, "interpreter_unknown", \
          "heaptag doesn't know this build of [Python](python.md), so stacks lack its calls.", \
          .lower_bound = OF_STACKS) \
    LIMIT(BUILD_ID_MISMATCH, "build_id_mismatch", \
          "A module's file has changed, so its functions go by address.", .unknown = OF_NAMES) \
    LIMIT(MODULE_MISSING, "module_missing", \
          "A module's file can't be read, so its functions go by address.", .unknown = OF_NAMES) \
    LIMIT(DEBUG_INFO_UNREADABLE, "debug_info_unreadable", \
          "Some of a module's DWARF is missing or damaged, so inlined functions go unnamed.", \
          .unknown = OF_NAMES) \
    LIMIT(JIT_UNNAMED, "jit_unnamed", \
          "No `perf-PID.map` names some code that is in no file.", .unknown = OF_NAMES) \
    /* Hooks */ \
    LIMIT(HOOK_REFUSED, "hook_refused", \
          "These functions were left alone, for the [reason](hooks.md) given.", \
          .lower_bound = OF_HOOKED) \
    LIMIT(HOOK_NEVER_FIRED, "hook_never_fired", \
          "These functions were hooked but not called. They may have been inlined.") \
    LIMIT(HOOKS_FULL, "hooks_full", "Rules named more than 65,536 functions.", \
          .lower_bound = OF_HOOKED) \
    LIMIT(NO_DECODER, "no_decoder", "Zydis could not be set up, so rules hook nothing.", \
          .lower_bound = OF_HOOKED) \
    LIMIT(LOADS_UNSEEN, "loads_unseen", \
          "Libraries loaded after the start are not hooked: a debugger started the program, or " \
          "it may not change code.", .lower_bound = OF_HOOKED | OF_HOSTCALLS) \
    LIMIT(LIBRARY_UNHOOKED, "library_unhooked", \
          "A client library's built-in hooks could not all be set.", .lower_bound = OF_HOSTCALLS) \
    /* Time */ \
    LIMIT(MACHINE_TIMES, "machine_times", \
          "Times are this machine's, and include the cost of a hook, which the text gives.") \
    LIMIT(HOSTCALLS_OFF, "hostcalls_off", \
          "`HEAPTAG_HOSTCALLS` is 0, so a record's time in libc's and clients' calls is unknown.") \
    LIMIT(SLOW_UNSAMPLED, "slow_unsampled", \
          "`HEAPTAG_SLOW` could not [sample](causes.md#time-on-the-cpu) some records, so a " \
          "cause of `cpu` may have no stack. The text says why.") \
    LIMIT(QUEUE_UNKNOWN, "queue_unknown", \
          "The kernel doesn't say how long a request waited on a Unix socket for a free worker, " \
          "so that is in none of its times.") \
    LIMIT(NOTHING_MEASURED, "nothing_measured", "No scope, frame or request ran.") \
    LIMIT(SCOPES_ABANDONED, "scopes_abandoned", "Some scopes were never left, and are not timed.", \
          .lower_bound = OF_SCOPES) \
    LIMIT(SCOPES_OPEN, "scopes_open", \
          "Some scopes were still open at exit. The figures are of those that ended.", \
          .lower_bound = OF_SCOPES) \
    LIMIT(SCOPES_DEEP, "scopes_deep", "Scopes nested over 128 deep count as their parent's time.", \
          .lower_bound = OF_SCOPES | OF_SCOPE_TAGS) \
    LIMIT(ENTRIES_FULL, "entries_full", "Scopes past 16,320 names are timed as `(overflow)`.", \
          .lower_bound = OF_SCOPES | OF_SCOPE_TAGS | OF_HOSTCALLS) \
    LIMIT(UNTIMED, "untimed", \
          "The ledger had no room for some timings: over 262,143 pairs of entry and enclosing " \
          "entry, over all threads.", .lower_bound = OF_ALL_TIME | OF_SCOPE_TAGS) \
    LIMIT(NO_COUNTER, "no_counter", \
          "`perf_event_open` failed for the process, so costs are CPU time.") \
    LIMIT(COUNTER_PARTIAL, "counter_partial", \
          "The processor has two kinds of core, and instructions on its efficiency cores are not " \
          "counted.", .lower_bound = OF_SCOPES) \
    LIMIT(COUNTER_LOST, "counter_lost", "`perf_event_open` failed for a thread, whose costs are 0.", \
          .lower_bound = OF_SCOPES) \
    LIMIT(CPU_UNKNOWN, "cpu_unknown", "A seccomp filter hides CPU time.", .lower_bound = OF_CPU) \
    LIMIT(CLOCK_FORBIDDEN, "clock_forbidden", "Strict seccomp or `PR_SET_TSC` ended all timing.", \
          .lower_bound = OF_ALL_TIME | OF_SCOPE_TAGS) \
    LIMIT(PERCENTILES_UNKNOWN, "percentiles_unknown", \
          "An older trace has no histograms, so its percentiles can't be merged with another " \
          "process's, or be had between two snapshots. They are `null`.") \
    LIMIT(COSTS_MIXED, "costs_mixed", \
          "The processes measured scopes in different units, so a scope has a row for each.", \
          .unknown = OF_SCOPES) \
    LIMIT(DLOPEN_UNTIMED, "dlopen_untimed", "Some calls of `dlopen` were only counted.", \
          .lower_bound = OF_HOSTCALLS) \
    LIMIT(MODULE_ROOT_UNREAD, "module_root_unread", \
          "`HEAPTAG_MODULE_ROOT` or `/proc` was out of reach, so modules go by their base names.") \
    /* Frames and requests */ \
    LIMIT(REQUEST_ABANDONED, "request_abandoned", "Some requests never ended, and have no record.", \
          .lower_bound = OF_REQUESTS | OF_RECORDS) \
    LIMIT(REQUEST_HANDED_ON, "request_handed_on", \
          "Some requests' connections went to another process before the response, and they have no record.", \
          .lower_bound = OF_REQUESTS | OF_RECORDS) \
    LIMIT(REQUESTS_OPEN, "requests_open", \
          "Some requests were still open when the process ended. The figures are of those that ended.", \
          .lower_bound = OF_REQUESTS) \
    LIMIT(REQUESTS_FULL, "requests_full", \
          "Over 131,072 requests were open at once, and the rest have no record.", \
          .lower_bound = OF_REQUESTS | OF_RECORDS) \
    LIMIT(REQUEST_NAMES_FULL, "request_names_full", \
          "Names of requests past a process's first 500 count as `(other)`.", \
          .lower_bound = OF_BY_NAME) \
    LIMIT(HTTP_UNFOLLOWED, "http_unfollowed", \
          "`request @http` could not follow a connection that carried requests, as with HTTP/2.", \
          .lower_bound = OF_REQUESTS | OF_RECORDS) \
    LIMIT(HTTP_CALLBACKS, "http_callbacks", \
          "Some requests of `@http` waited in an event loop, and work in a callback, or for a request pipelined behind, counts in none or in another.", \
          .lower_bound = OF_REQUEST_WORK, .upper_bound = OF_REQUEST_WORK) \
    LIMIT(TORN_DOWN, "torn_down", \
          "The process freed memory as it ended, and some may have been what a name of requests held.", \
          .estimate = OF_REQUEST_HEAP) \
    LIMIT(AFTER_RESPONSE, "after_response", \
          "A thread that waits with epoll answered requests, and what it allocates after a response counts in none.", \
          .lower_bound = OF_REQUEST_WORK) \
    LIMIT(HTTP_QUEUED, "http_queued", \
          "Some requests of `@http` lay unread behind other work, which is in none of their times.") \
    LIMIT(NOT_HTTP, "not_http", \
          "`request @http` left alone a connection that spoke another protocol, or came to.") \
    LIMIT(FASTCGI_CROWDED, "fastcgi_crowded", \
          "A connection had over 8 requests open, and the rest have no record.", \
          .lower_bound = OF_REQUESTS | OF_RECORDS) \
    LIMIT(PRESENT_UNHOOKED, "present_unhooked", \
          "Drivers gave over 16 functions that present or look up, and the rest end no frame.", \
          .unknown = OF_FRAMES | OF_RECORDS) \
    LIMIT(RECORDS_DROPPED, "records_dropped", \
          "Records left the ring. The summaries still cover them.", .lower_bound = OF_RECORDS) \
    LIMIT(RESET, "reset", "`--since` is past the last record.") \
    LIMIT(OTHER_THREADS, "other_threads", \
          "Other threads allocated, which no frame's allocations include.") \
    LIMIT(HEAP_NOT_COUNTED, "heap_not_counted", "No allocation was seen, so records show no bytes.") \
    LIMIT(HEAP_NOT_TAGGED, "heap_not_tagged", "No allocation had a tag but its module's.") \
    /* The process and its files */ \
    LIMIT(ABNORMAL_EXIT, "abnormal_exit", \
          "The process was killed or crashed. Its ledger is exact to the last finished " \
          "allocation.") \
    LIMIT(SECCOMP, "seccomp", \
          "The program confined itself. From then on heaptag makes only an allocator's system " \
          "calls: counts stay exact, snapshots stay in the ledger, and forked children have no " \
          "profile (`child_unwritable`).", .unknown = OF_RSS) \
    LIMIT(THREAD_SHARED, "thread_shared", \
          "A thread called `clone` with `CLONE_VM` and no TLS for the child. Its heap is still " \
          "counted, but not its later times and mappings.", \
          .lower_bound = OF_ALL_TIME | OF_SCOPE_TAGS | OF_MAPPINGS) \
    LIMIT(CHILD_UNWRITABLE, "child_unwritable", \
          "A forked child could not make its files, as when its parent had already changed user " \
          "or confined itself.", .lower_bound = OF_PROCESSES) \
    LIMIT(LEDGER_PRIVATE, "ledger_private", \
          "The ledger has no file, so it can't be read from outside and won't outlive a kill.") \
    LIMIT(LEDGER_FULL, "ledger_full", \
          "The ledger could not grow, and some detail went to overflow rows.", \
          .lower_bound = OF_EVERYTHING) \
    LIMIT(LEDGER_UNREADABLE, "ledger_unreadable", \
          "The ledger beside the trace could not be used.", \
          .lower_bound = OF_EVERYTHING, .unknown = OF_THE_MOMENT) \
    LIMIT(TRACE_UNWRITABLE, "trace_unwritable", \
          "The trace could not be written, so snapshots were kept in the ledger.") \
    LIMIT(TRACE_THINNED, "trace_thinned", \
          "The trace passed [its cap](leaving-it-on.md#the-cap-on-a-trace), and older snapshots " \
          "and streamed records were dropped. Totals, and growth between those that stay, hold.") \
    LIMIT(SNAPSHOTS_SKIPPED, "snapshots_skipped", \
          "A snapshot [on a timer or at a size](leaving-it-on.md#snapshots-on-a-timer-or-at-a-size) " \
          "could not be taken.") \
    LIMIT(TRACE_DELETED, "trace_deleted", "The trace was deleted, and was started again.", \
          .unknown = OF_HISTORY) \
    LIMIT(TRACE_LOST, "trace_lost", "The trace is missing or empty, so only the ledger is used.", \
          .unknown = OF_HISTORY) \
    LIMIT(TRACE_UNFINISHED, "trace_unfinished", \
          "The trace has no ending and no ledger. Copy the `.live` file along with it.", \
          .lower_bound = OF_EVERYTHING, .unknown = OF_THE_MOMENT) \
    LIMIT(TRACE_TRUNCATED, "trace_truncated", "The trace's last line is cut off.", \
          .lower_bound = OF_EVERYTHING, .unknown = OF_THE_MOMENT) \
    LIMIT(TRACE_DAMAGED, "trace_damaged", "Lines that are not JSON were skipped.", \
          .lower_bound = OF_EVERYTHING, .unknown = OF_THE_MOMENT) \
    LIMIT(TRACE_UNREADABLE, "trace_unreadable", "A file of the folder was left out.", \
          .lower_bound = OF_EVERYTHING) \
    LIMIT(STACKS_DAMAGED, "stacks_damaged", "Lines that define stacks are lost or false.", \
          .unknown = OF_STACKS) \
    LIMIT(ROWS_MISSING, "rows_missing", \
          "Rows are lost or false. What they lack of the total is `(unattributed)`.", \
          .lower_bound = OF_TAGS | OF_THREADS | OF_STACKS) \
    LIMIT(TOO_MANY_LIMITS, "too_many_limits", \
          "A ledger holds 256 limits and an answer 4,096, and there was no room for more.", \
          .unknown = OF_EVERYTHING) \
    /* Scans for leaks */ \
    LIMIT(SCAN_CONSERVATIVE, "scan_conservative", \
          "Any word that points into a block holds it, and [nothing else does](leaks.md#what-a-scan-misses).") \
    LIMIT(SCAN_DOUBTFUL, "scan_doubtful", \
          "Some blocks are held only by words that [may be numbers](leaks.md#what-a-scan-misses).") \
    LIMIT(SCAN_PARTIAL, "scan_partial", \
          "Some live blocks are unknown to heaptag, so free memory was taken to hold too.", \
          .lower_bound = OF_LOST) \
    LIMIT(SCAN_BLIND, "scan_blind", \
          "Some memory could not be read, or was read while the program ran.", \
          .upper_bound = OF_LOST) \
    LIMIT(SCAN_FAILED, "scan_failed", "The scan at exit could not be made. The text says why.") \
    LIMIT(NOT_SCANNED, "not_scanned", "Some processes have no scan, and are left out.", \
          .lower_bound = OF_LOST) \
    LIMIT(NOT_COMPARED, "not_compared", \
          "Some processes have no earlier scan. They are in the totals, but not in the changes.") \
    /* The answer */ \
    LIMIT(PROCESS_CHOSEN, "process_chosen", \
          "Of several processes, the keys at the top of an MCP answer describe only one.") \
    LIMIT(PROCESSES_UNSEEN, "processes_unseen", \
          "Some processes were running at the snapshot that was asked for but did not take it, " \
          "and are left out.", .lower_bound = OF_PROCESSES) \
    LIMIT(PEAK_OF_MANY, "peak_of_many", \
          "Each process knows only its own peak, so that of several together is a " \
          "[range](services.md#the-peak).", .estimate = OF_PEAK) \
    LIMIT(PRUNED, "pruned", \
          "Ended processes were [folded into totals](leaving-it-on.md#pruning-ended-processes), " \
          "which count as one process with pid 0.", .upper_bound = OF_HEAP | OF_ALLOCS, \
          .lower_bound = OF_PEAK | OF_LOST | OF_MAPPINGS | OF_RSS | OF_RECORDS | OF_HISTORY) \
    LIMIT(OTHER_RUNS, "other_runs", "An export left out a folder's earlier runs.") \
    LIMIT(ENDED_NOT_LIVE, "ended_not_live", \
          "Processes that have ended add their allocations to an export, but no live bytes.") \
    LIMIT(PPROF_FOLDED, "pprof_folded", \
          "The smallest stacks were [folded](export.md#pprof) to fit a pprof export. Totals hold.", \
          .lower_bound = OF_STACKS) \
    LIMIT(NOTHING_TO_EXPORT, "nothing_to_export", "Every folded stack's value is 0.") \
    LIMIT(NOTHING_MATCHES, "nothing_matches", "No allocation has that tag, thread and function.") \
    LIMIT(ANSWER_CUT, "answer_cut", "Names or lists were cut to fit an MCP answer.")
// clang-format on

#define LIMIT_ID(name, ...) LIMIT_##name,
enum limit_id {
    LIMITS(LIMIT_ID) LIMIT_COUNT,
    /* A code from a newer heaptag. Nothing says what it leaves sound, so it undermines all. */
    LIMIT_FOREIGN = LIMIT_COUNT,
};

/* The room for a code in a ledger, with its terminator. */
enum { LIMIT_CODE_BYTES = 32 };

struct limit_effects {
    unsigned lower_bound, upper_bound, estimate, unknown;
};

/* As traces spell it. Not for LIMIT_FOREIGN. */
const char *limit_code(enum limit_id id);
enum limit_id limit_of_code(const char *code);
struct limit_effects limit_effects(enum limit_id id);
