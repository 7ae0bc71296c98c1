#include "preload/time/meters.h"

#include "preload/heap/count.h"
#include "tagger/base/os.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static bool counting; /* the cost comes from a perf event */

static struct timed_thread *owner(struct stopwatch *stopwatch) {
    return (struct timed_thread *)((char *)stopwatch - offsetof(struct timed_thread, stopwatch));
}

/* False where the kernel can't be asked, and the thread's `cpu_ns` stands still. */
static bool ask_cpu_ns(struct timed_thread *own) {
    uint64_t cpu_ns = clock_of_kernel(CLOCK_THREAD_CPUTIME_ID);
    if (cpu_ns)
        own->cpu_ns = cpu_ns;
    else
        profiler_limit(LIMIT_CPU_UNKNOWN, NULL,
                       "CPU time can't be read under a seccomp filter, and is 0 from then on");
    return cpu_ns != 0;
}

uint64_t meters_cpu_ns(struct stopwatch *stopwatch, bool exact) {
    struct timed_thread *own = owner(stopwatch);
    struct cpu_clock *clock = &stopwatch->cpu;
    bool answered = ask_cpu_ns(own);
    if (exact) return own->cpu_ns + clock->ahead_ns;
    if (answered) cpu_clock_set(clock, own->cpu_ns, timed_thread_now(own));
    return clock->given_ns;
}

static uint64_t cost_in_cpu(struct stopwatch *stopwatch) {
    struct timed_thread *own = owner(stopwatch);
    ask_cpu_ns(own);
    return own->cpu_ns;
}

/* All perf events have one inode, so only its id tells that a descriptor is still this one. */
static bool holds_counter(struct timed_thread *own) {
    struct stat status;
    uint64_t id = 0;
    own->counter.open = descriptor_holds(&own->counter, &status) &&
                        OS_CALL(SYS_ioctl, own->counter.number, PERF_EVENT_IOC_ID, &id) == 0 &&
                        id == own->counter_id;
    return own->counter.open;
}

static uint64_t cost_by_counter(struct stopwatch *stopwatch) {
    struct timed_thread *own = owner(stopwatch);
    if (!holds_counter(own) || OS_CALL(SYS_read, own->counter.number, &own->counter_reading,
                                       sizeof own->counter_reading) <= 0)
        profiler_limit(LIMIT_COUNTER_LOST, NULL,
                       "a thread's counter could not be opened or kept, so its scopes cost 0");
    return own->counter_reading;
}

/* Gives 0 or a negative errno. */
static long open_counter(struct timed_thread *own) {
    bool hardware = profiler.settings.cost == SETTING_COST_INSTRUCTIONS;
    struct perf_event_attr event = {
        .type = hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .config = hardware ? PERF_COUNT_HW_INSTRUCTIONS : PERF_COUNT_SW_TASK_CLOCK,
        .pinned = true, /* never shared in turns, which would lose counts unseen */
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    long result = descriptor_keep(
        &own->counter, OS_CALL(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
    if (result < 0) return result;
    descriptor_rest(&own->counter);
    if (!own->counter.open) return -EMFILE;
    return OS_CALL(SYS_ioctl, own->counter.number, PERF_EVENT_IOC_ID, &own->counter_id);
}

/* Each kind of core has counters of its own, and a generic event goes to the performance cores'. */
static bool is_hybrid(void) {
    return OS_CALL(SYS_faccessat, AT_FDCWD, SECOND_KIND_OF_CORE, F_OK) == 0;
}

static bool read_runtime(struct runtime_reading *reading) {
    struct rusage usage = {0};
    if (OS_CALL(SYS_getrusage, RUSAGE_THREAD, &usage) < 0 ||
        OS_CALL(SYS_getcpu, &reading->cpu, NULL, NULL) < 0)
        return false;
    const long counters[RUNTIME_COUNTERS] = {
        usage.ru_utime.tv_sec * 1000000 + usage.ru_utime.tv_usec,
        usage.ru_stime.tv_sec * 1000000 + usage.ru_stime.tv_usec,
        usage.ru_nvcsw,
        usage.ru_nivcsw,
        usage.ru_minflt,
        usage.ru_majflt,
    };
    for (unsigned i = 0; i < RUNTIME_COUNTERS; i++) reading->counters[i] = (uint64_t)counters[i];
    return true;
}

static uint32_t cell_of_stack(void) {
    struct worker *worker = gate_is_shut() ? NULL : worker_enter(WRAPPER_FRAME());
    if (!worker) return 0;
    uint32_t cell = count_cell(worker, WRAPPER_FRAME());
    worker_leave(worker);
    return cell;
}

struct time_options meters_open(struct timed_thread *own, bool first) {
    const struct settings *settings = &profiler.settings;
    own->cpu_ns = own->counter_reading = 0;
    if (first) counting = settings->cost >= SETTING_COST_INSTRUCTIONS;
    long result = counting ? open_counter(own) : 0;
    if (first && result < 0) {
        counting = false;
        profiler_limit(LIMIT_NO_COUNTER, os_error_text(result),
                       "there is no counter to be had (perf_event_open), so scopes cost in thread "
                       "CPU time instead");
    }
    if (first && counting && settings->cost == SETTING_COST_INSTRUCTIONS && is_hybrid())
        profiler_limit(LIMIT_COUNTER_PARTIAL, NULL,
                       "this processor has two kinds of core, and instructions on the efficiency "
                       "cores are not counted");
    enum cost_unit unit = settings->cost == SETTING_COST_WALL ? COST_WALL : COST_CPU;
    if (counting && settings->cost == SETTING_COST_INSTRUCTIONS) unit = COST_INSTRUCTIONS;
    uint64_t started_ns = (uint64_t)profiler.identity.start_monotonic_us * 1000;
    return (struct time_options){
        .cost = unit,
        .hostcall_cpu = settings->hostcall_cpu,
        .hostcalls_off = !settings->hostcalls,
        .warmup_count = settings->warmup_count,
        .warmup_until_ns = settings->warmup_ns ? started_ns + settings->warmup_ns : 0,
        .ring_size = settings->records,
        .meters = {meters_cpu_ns, counting ? cost_by_counter : cost_in_cpu,
                   settings->thread_runtime ? read_runtime : NULL, cell_of_stack},
    };
}

void meters_close(struct timed_thread *own) {
    if (own->counter.open && holds_counter(own)) descriptor_close(&own->counter);
}
