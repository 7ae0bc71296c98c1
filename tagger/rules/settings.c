#include "tagger/rules/settings.h"

#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/format/ledger.h"
#include "tagger/format/time.h"
#include "tagger/rules/quantity.h"

#include <limits.h>
#include <signal.h>
#include <strings.h>

const struct settings default_settings = {.out = "heaptag.out",
                                          .signal = SIGUSR1,
                                          .records = 600,
                                          .hostcalls = true,
                                          .interval_us = 100000,
                                          .trace_max_bytes = -1,
                                          .stack_memory = 256 << 20,
                                          .sample_bytes = 512 << 10};

static bool parse_number(const char *value, uint64_t most, uint64_t *number) {
    size_t length = strspn(value, "0123456789");
    if (!length || length > 18 || value[length]) return false;
    uint64_t result = 0;
    while (*value) result = result * 10 + (uint64_t)(*value++ - '0');
    if (result > most) return false;
    *number = result;
    return true;
}

/* The index of the value among the words, or -1. */
static int parse_choice(const char *value, const char *const words[]) {
    for (int i = 0; words[i]; i++)
        if (strcasecmp(value, words[i]) == 0) return i;
    return -1;
}

static bool parse_switch(const char *value, bool *on) {
    int choice = parse_choice(value, (const char *const[]){"0", "1", NULL});
    if (choice >= 0) *on = choice;
    return choice >= 0;
}

static bool parse_path(const char *value, const char **path) {
    if (!*value || strlen(value) >= PATH_MAX) return false;
    *path = value;
    return true;
}

static bool parse_out(struct settings *settings, const char *value) {
    return parse_path(value, &settings->out);
}

static bool parse_rules(struct settings *settings, const char *value) {
    return parse_path(value, &settings->rules);
}

static bool parse_module_root(struct settings *settings, const char *value) {
    return parse_path(value, &settings->module_root);
}

static bool parse_rule_lines(struct settings *settings, const char *value) {
    settings->rule_lines = value;
    return true;
}

static bool parse_only(struct settings *settings, const char *value) {
    if (*value) settings->only = value;
    return *value != '\0';
}

static int signal_named(const char *name) {
    uint64_t number = 0;
    if (parse_number(name, (uint64_t)SIGRTMAX, &number)) return (int)number;
    if (strncasecmp(name, "SIG", 3) == 0) name += 3;
    uint64_t span = (uint64_t)(SIGRTMAX - SIGRTMIN);
    if (strncasecmp(name, "RTMIN", 5) == 0 &&
        (!name[5] || (name[5] == '+' && parse_number(name + 6, span, &number))))
        return SIGRTMIN + (int)number;
    if (strncasecmp(name, "RTMAX", 5) == 0 &&
        (!name[5] || (name[5] == '-' && parse_number(name + 6, span, &number))))
        return SIGRTMAX - (int)number;
    for (int signal = 1; signal <= SIGSYS; signal++)
        if (os_signal_name(signal) && strcasecmp(name, os_signal_name(signal)) == 0) return signal;
    return 0;
}

/* Some can't be caught, some are libc's own, and swallowing the rest would change the program. */
static bool can_borrow(int signal) {
    static const int taken[] = {SIGKILL, SIGSTOP, SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                SIGTRAP, SIGSYS,  SIGABRT, SIGCHLD, SIGPIPE};
    for (size_t i = 0; i < sizeof taken / sizeof *taken; i++)
        if (signal == taken[i]) return false;
    return signal > 0 && (signal <= SIGSYS || signal >= SIGRTMIN);
}

static bool parse_signal(struct settings *settings, const char *value) {
    bool none = strcasecmp(value, "none") == 0;
    int signal = none ? 0 : signal_named(value);
    if (!none && !can_borrow(signal)) return false;
    settings->signal = signal;
    settings->signal_chosen = true;
    return true;
}

static bool parse_stacks(struct settings *settings, const char *value) {
    int choice = parse_choice(value, stacks_mode_names);
    if (choice >= 0) settings->stacks = (enum stacks_mode)choice;
    return choice >= 0;
}

/* A time of a millisecond or more, or 0. */
static bool parse_period(const char *value, int64_t *us) {
    int64_t ns = strcmp(value, "0") == 0 ? 0 : quantity_whole(value, UNIT_NS);
    if (ns < 0 || (ns > 0 && ns < 1000000)) return false;
    *us = ns / 1000;
    return true;
}

static bool parse_interval(struct settings *settings, const char *value) {
    return parse_period(value, &settings->interval_us);
}

static bool parse_snapshot_every(struct settings *settings, const char *value) {
    return parse_period(value, &settings->snapshot_every_us);
}

/* A size of 64 KB or more, or 0. A smaller one has most likely lost its unit. */
static bool parse_threshold(const char *value, int64_t *bytes) {
    int64_t given = quantity_whole(value, UNIT_BYTES);
    if (given < 64 << 10 && strcmp(value, "0") != 0) return false;
    *bytes = given;
    return true;
}

static bool parse_snapshot_at(struct settings *settings, const char *value) {
    return parse_threshold(value, &settings->snapshot_at_bytes);
}

static bool parse_trace_max(struct settings *settings, const char *value) {
    return parse_threshold(value, &settings->trace_max_bytes);
}

/* Streaming is a request for every record. */
uint64_t settings_trace_max(const struct settings *settings) {
    if (settings->trace_max_bytes >= 0) return (uint64_t)settings->trace_max_bytes;
    return settings->stream ? 0 : 64 << 20;
}

static bool parse_sample_bytes(struct settings *settings, const char *value) {
    int64_t bytes = quantity_whole(value, UNIT_BYTES);
    if (bytes < 1 || bytes > SAMPLE_BYTES_MAX) return false;
    settings->sample_bytes = (uint32_t)bytes;
    return true;
}

static bool parse_stack_memory(struct settings *settings, const char *value) {
    int64_t bytes = quantity_whole(value, UNIT_BYTES);
    if (bytes < 1 << 20) return false;
    settings->stack_memory = (uint64_t)bytes;
    return true;
}

static bool parse_sample_seed(struct settings *settings, const char *value) {
    return parse_number(value, UINT64_MAX, &settings->sample_seed);
}

static bool parse_check_stacks(struct settings *settings, const char *value) {
    return parse_switch(value, &settings->check_stacks);
}

static bool parse_leaks(struct settings *settings, const char *value) {
    return parse_switch(value, &settings->leaks);
}

static bool parse_python(struct settings *settings, const char *value) {
    int choice = parse_choice(value, (const char *const[]){"frames", "objects", "off", NULL});
    if (choice >= 0) settings->python = (enum python_setting)choice;
    return choice >= 0;
}

static bool parse_cost(struct settings *settings, const char *value) {
    int choice = parse_choice(
        value, (const char *const[]){"wall", "cpu", "instructions", "task-clock", NULL});
    if (choice >= 0) settings->cost = (enum cost_setting)choice;
    return choice >= 0;
}

static bool parse_records(struct settings *settings, const char *value) {
    uint64_t count = 0;
    if (!parse_number(value, RING_MAX, &count) || !count) return false;
    settings->records = (uint32_t)count;
    return true;
}

static bool parse_warmup(struct settings *settings, const char *value) {
    uint64_t count = 0;
    int64_t ns = parse_number(value, UINT64_MAX, &count) ? 0 : quantity_whole(value, UNIT_NS);
    if (ns < 0) return false;
    settings->warmup_count = count;
    settings->warmup_ns = (uint64_t)ns;
    return true;
}

static bool parse_request_names(struct settings *settings, const char *value) {
    int choice = parse_choice(value, (const char *const[]){"none", "path", NULL});
    if (choice >= 0) settings->request_paths = choice;
    return choice >= 0;
}

static bool parse_slow(struct settings *settings, const char *value) {
    int64_t ns = strcmp(value, "0") == 0 ? 0 : quantity_whole(value, UNIT_NS);
    if (ns >= 0) settings->slow_ns = (uint64_t)ns;
    return ns >= 0;
}

static bool parse_stream(struct settings *settings, const char *value) {
    return parse_switch(value, &settings->stream);
}

static bool parse_hostcalls(struct settings *settings, const char *value) {
    return parse_switch(value, &settings->hostcalls);
}

static bool parse_hostcall_cpu(struct settings *settings, const char *value) {
    return parse_switch(value, &settings->hostcall_cpu);
}

static bool parse_thread_runtime(struct settings *settings, const char *value) {
    return parse_switch(value, &settings->thread_runtime);
}

const char *const stacks_mode_names[] = {"full", "caller", "sampled", NULL};

const struct setting setting_table[] = {
    {"HEAPTAG_OUT", "out", "DIR", "the output folder (heaptag.out), made if missing",
     "a folder's path", parse_out},
    {"HEAPTAG_RULES", "rules", "FILE", "a rules file", "a file's path", parse_rules},
    {"HEAPTAG_RULE_LINES", NULL, "LINES", "more rules, a line each", "rules", parse_rule_lines},
    {"HEAPTAG_SIGNAL", "signal", "SIGNAL", "the snapshot signal (USR1), or none",
     "none, or the name or number of a signal that is free to borrow, such as USR2 or RTMIN+3",
     parse_signal},
    {"HEAPTAG_SNAPSHOT_EVERY", "snapshot-every", "TIME", "take a snapshot this often, unless idle",
     "a time of 1ms or more with its unit, such as 10s or 5m; or 0", parse_snapshot_every},
    {"HEAPTAG_SNAPSHOT_AT", "snapshot-at", "SIZE",
     "take one as RSS passes this, and at each doubling",
     "a size of 64KB or more, such as 500MB; or 0", parse_snapshot_at},
    {"HEAPTAG_TRACE_MAX", "trace-max", "SIZE",
     "thin a trace past this (64MB unless streaming), or 0",
     "a size of 64KB or more, such as 10MB; or 0", parse_trace_max},
    {"HEAPTAG_INTERVAL", "interval", "TIME", "the time between timeline points (100ms), or 0",
     "a time of 1ms or more with its unit, such as 250ms, 10s or 5m; or 0", parse_interval},
    {"HEAPTAG_STACKS", "stacks", "MODE", "full (the default), caller or sampled",
     "full, caller or sampled", parse_stacks},
    {"HEAPTAG_STACK_MEMORY", "stack-memory", "SIZE", "the most memory for stacks (256MB)",
     "a size of 1MB or more, such as 2GB", parse_stack_memory},
    {"HEAPTAG_SAMPLE_BYTES", "sample-bytes", "SIZE", "the mean gap between samples (512KB)",
     "a size from 1 byte to 1GB, such as 64KB", parse_sample_bytes},
    {"HEAPTAG_SAMPLE_SEED", "sample-seed", "N", "makes the choice of samples repeat",
     "a whole number", parse_sample_seed},
    {"HEAPTAG_PYTHON", "python", "MODE", "frames (the default), objects to count each one, or off",
     "frames, objects or off", parse_python},
    {"HEAPTAG_LEAKS", "leaks", "0|1", "scan for lost memory and its holders at exit", "0 or 1",
     parse_leaks},
    {"HEAPTAG_ONLY", "only", "GLOB", "profile only the programs whose name matches", "a glob",
     parse_only},
    {"HEAPTAG_COST", "cost", "UNIT", "what scopes cost in: wall (default), cpu or instructions",
     "wall, cpu, instructions or task-clock", parse_cost},
    {"HEAPTAG_RECORDS", "records", "N", "how many frames and requests to keep (600)",
     "a number from 1 to 20000", parse_records},
    {"HEAPTAG_WARMUP", "warmup", "N|TIME", "leave the first frames and requests out of summaries",
     "a number of frames and requests, or a time with its unit, such as 30s", parse_warmup},
    {"HEAPTAG_REQUEST_NAMES", "request-names", "MODE",
     "none (the default), or path: name @http and @fastcgi requests", "none or path",
     parse_request_names},
    {"HEAPTAG_SLOW", "slow", "TIME", "sample the stacks of a frame or request past this CPU time",
     "a time with its unit, such as 50ms; or 0", parse_slow},
    {"HEAPTAG_STREAM", "stream", "0|1", "write every frame and request to the trace", "0 or 1",
     parse_stream},
    {"HEAPTAG_HOSTCALLS", "hostcalls", "0|1", "time libc's and clients' calls (1)", "0 or 1",
     parse_hostcalls},
    {"HEAPTAG_MODULE_ROOT", "module-root", "DIR", "name loaded modules by their path below this",
     "a folder's path", parse_module_root},
    {"HEAPTAG_HOSTCALL_CPU", "hostcall-cpu", "0|1", "add thread CPU time to every hostcall",
     "0 or 1", parse_hostcall_cpu},
    {"HEAPTAG_THREAD_RUNTIME", "thread-runtime", "0|1",
     "add the kernel's thread counters to every request", "0 or 1", parse_thread_runtime},
    {"HEAPTAG_CHECK_STACKS", NULL, "0|1", "compare every stack with libunwind's own walk", "0 or 1",
     parse_check_stacks},
};

const size_t setting_count = sizeof setting_table / sizeof *setting_table;
