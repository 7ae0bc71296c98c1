/* The HEAPTAG_* settings: one table, from which the preload reads its environment and `heaptag run`
 * makes its flags. Nothing here allocates or locks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum stacks_mode { STACKS_FULL, STACKS_CALLER, STACKS_SAMPLED };
extern const char *const stacks_mode_names[]; /* ends with NULL */

enum python_setting { PYTHON_FRAMES, PYTHON_OBJECTS, PYTHON_OFF };

enum cost_setting {
    SETTING_COST_WALL,
    SETTING_COST_CPU,
    SETTING_COST_INSTRUCTIONS,
    SETTING_COST_TASK_CLOCK,
};

/* Strings point into the values that were parsed. */
struct settings {
    const char *out;
    const char *rules;                            /* a file's path, or NULL */
    const char *rule_lines;                       /* more rules, a line each, or NULL */
    const char *module_root;                      /* a folder, or NULL */
    const char *only;                             /* a glob, or NULL */
    int signal;                                   /* 0 for none */
    bool signal_chosen;                           /* by the user, and not by default */
    int64_t interval_us;                          /* between timeline points; 0 for none */
    int64_t snapshot_every_us, snapshot_at_bytes; /* 0 for none */
    int64_t trace_max_bytes;                      /* 0 for no cap; -1 unless the user chose */
    enum stacks_mode stacks;
    uint64_t stack_memory;
    uint32_t sample_bytes;
    uint64_t sample_seed; /* 0 for a new one each run */
    bool check_stacks;
    bool leaks; /* scan at exit */
    enum python_setting python;
    enum cost_setting cost;
    uint32_t records; /* that the ring holds */
    uint64_t warmup_count, warmup_ns;
    uint64_t slow_ns; /* 0 for no sampling */
    bool hostcalls, hostcall_cpu, thread_runtime, stream;
    bool request_paths; /* requests that are seen on a socket are named by their path */
};

struct setting {
    const char *variable; /* "HEAPTAG_OUT" */
    const char *flag;     /* "out"; NULL where `heaptag run` has no plain flag for it */
    const char *argument; /* "DIR", for --help */
    const char *help;
    const char *takes; /* completes "HEAPTAG_OUT takes ..." */
    /* False, with nothing changed, for a bad value. */
    bool (*parse)(struct settings *settings, const char *value);
};

extern const struct setting setting_table[];
extern const size_t setting_count;
extern const struct settings default_settings;

/* The cap on a trace, or 0 for none. */
uint64_t settings_trace_max(const struct settings *settings);
