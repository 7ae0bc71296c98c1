#include "preload/hooks/patch.h"

#include "preload/hooks/code.h"
#include "preload/hooks/instrumented.h"
#include "preload/hooks/jumps.h"
#include "preload/hooks/match.h"
#include "preload/hooks/notes.h"
#include "preload/loader/carried.h"
#include "preload/loader/dynamic.h"
#include "preload/loader/symbols.h"
#include "preload/state/profiler.h"
#include "tagger/elf/debug_file.h"
#include "tagger/patching/cpu.h"

#include <string.h>

static struct decoder decoder;

/* A module's hooks outlive it: a function that ended in a tail call may have its module unloaded
 * before the trampoline is returned to. They serve again when the same module comes back. */
struct hook_set {
    struct hook_set *next_idle;
    size_t count;
    struct rule_hook rows[];
};

static struct hook_set *idle_sets;

/* The work of patching one module. Each function has the same index in the three arrays. */
struct job {
    const struct link_map *module;
    const struct image *image;
    struct plan *plans;
    struct stub *stubs;
    struct rule_hook *hooks;
    struct diversion *diversions; /* in place of the hooks */
    size_t count;
    const Elf64_Phdr *segment; /* being edited */
};

static void open_decoder(void) {
    static bool tried;
    if (tried) return;
    tried = true;
    cpu_trampoline_open();
    struct link_map zydis;
    if (!carried_link(&carried_zydis, &zydis) ||
        !decoder_open(&decoder, dynamic_address(&zydis, DECODER_INIT),
                      dynamic_address(&zydis, DECODER_DECODE)))
        profiler_limit(LIMIT_NO_DECODER, "Zydis",
                       "it could not be set up, so rules hook no function");
}

bool patches_open(void) {
    if (match_any_rules()) open_decoder();
    return match_any_rules();
}

static uintptr_t function_of(const struct job *job, size_t index) {
    return job->module->l_addr + job->plans[index].function.start;
}

static bool needs_patch(const struct plan *plan) {
    return !plan->refusal && !plan->reports_itself;
}

static void refuse_patches(struct job *job, enum refusal refusal) {
    for (size_t i = 0; i < job->count; i++)
        if (needs_patch(&job->plans[i])) job->plans[i].refusal = refusal;
}

/* Whether a hostcall rule names a function of libc's that heaptag already wraps and times. */
static bool is_wrapped(const struct job *job, const struct plan *plan) {
    extern INTERNAL char seldom_start[] __asm__("__start_seldom_timed");
    extern INTERNAL char seldom_end[] __asm__("__stop_seldom_timed");
    if (match_kinds(plan) != RULE_BIT(RULE_HOSTCALL)) return false;
    const char *wrapper = dynamic_address(dynamic_own_module(), plan->function.name);
    return wrapper && (wrapper < seldom_start || wrapper >= seldom_end) &&
           dynamic_symbol(job->module, "__libc_start_main");
}

static enum refusal write_stub(struct job *job, size_t index) {
    const struct plan *plan = &job->plans[index];
    struct diversion *diversion = job->diversions ? &job->diversions[index] : NULL;
    struct hook_route *route = diversion ? &diversion->route : &job->hooks[index].route;
    struct stub *stub = &job->stubs[index];
    if (!diversion && is_wrapped(job, plan)) return REFUSED_WRAPPED;
    /* A thread could be between two displaced instructions. But the executable has yet to start,
     * and an attach looks where each thread is. */
    if (code_may_be_running && *job->module->l_name && !profiler.attached) return REFUSED_RUNNING;
    struct span filed = image_at(job->image, plan->function.start, PF_X);
    size_t size = plan->moved_bytes > JUMP_BYTES ? plan->moved_bytes : JUMP_BYTES;
    if (filed.size < size || memcmp((void *)function_of(job, index), filed.bytes, size) != 0)
        return REFUSED_CHANGED;
    stub->hook = (uintptr_t)route;
    stub->trampoline = (uintptr_t)(diversion ? cpu_diversion : cpu_trampoline);
    route->original = stub->original;
    route->always_saved = plan->spares_extended ? STATE_EXTENDED : 0;
    if (!stub_write(stub, job->image, &decoder, plan, job->module->l_addr)) return REFUSED_NO_ROOM;
    if (diversion && diversion->handler) stub_go_straight(stub, diversion->handler);
    return REFUSED_NOT;
}

static bool is_in_segment(const struct job *job, const struct plan *plan) {
    return needs_patch(plan) &&
           plan->function.start - job->segment->p_vaddr < job->segment->p_memsz;
}

static void link_stubs(void *argument, uintptr_t shift) {
    const struct job *job = argument;
    for (size_t i = 0; i < job->count; i++)
        if (is_in_segment(job, &job->plans[i]))
            stub_link(&job->stubs[i], function_of(job, i), shift);
}

static bool link_segment(struct job *job) {
    for (size_t i = 0; profiler.attached && i < job->count; i++) {
        const struct plan *plan = &job->plans[i];
        if (is_in_segment(job, plan) &&
            !jumps_add(job->module, &job->stubs[i], function_of(job, i),
                       plan->moved_bytes > JUMP_BYTES ? plan->moved_bytes : JUMP_BYTES))
            return false;
    }
    if (profiler.attached && code_may_be_running) return jumps_have_written();
    jumps_written();
    return code_edit(job->module, job->segment, link_stubs, job);
}

static void patch_segments(struct job *job) {
    for (size_t i = 0; i < job->count; i++) {
        struct plan *plan = &job->plans[i];
        if (!needs_patch(plan) || (job->segment && is_in_segment(job, plan))) continue;
        job->segment = code_segment(job->module, function_of(job, i));
        if (job->segment && link_segment(job)) continue;
        job->segment = NULL;
        plan->refusal =
            profiler.attached && code_may_be_running ? REFUSED_RUNNING : REFUSED_FORBIDDEN;
    }
}

static void patch_all(struct job *job) {
    for (size_t i = 0; i < job->count; i++) {
        if (needs_patch(&job->plans[i])) job->plans[i].refusal = write_stub(job, i);
        if (!job->hooks) continue;
        job->hooks[i].function = function_of(job, i);
        job->hooks[i].argument_bytes = (job->plans[i].argument_bytes + 15) / 16 * 16;
    }
    if (!code_seal(job->stubs, whole_pages(job->count * sizeof *job->stubs)))
        refuse_patches(job, REFUSED_FORBIDDEN);
    patch_segments(job);
}

static uint32_t note_of(const struct plan *plan, const struct module_record *facts,
                        uint32_t earlier) {
    char name[NAME_MAX_BYTES + 1];
    match_name(plan, name);
    return notes_add(name, facts->name, plan->function.start, earlier);
}

static bool is_same_set(const struct hook_set *left, const struct hook_set *right) {
    bool same = left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = left->rows[i].note == right->rows[i].note &&
               left->rows[i].kinds == right->rows[i].kinds;
    return same;
}

/* NULL without memory. */
static struct hook_set *take_set(struct matches found, const struct module_record *facts) {
    size_t size = whole_pages(sizeof(struct hook_set) + found.count * sizeof(struct rule_hook));
    struct hook_set *fresh = os_map(size);
    if (!fresh) return NULL;
    fresh->count = found.count;
    uint32_t earlier = notes_count();
    for (size_t i = 0; i < found.count; i++) {
        fresh->rows[i].kinds = match_kinds(&found.plans[i]);
        fresh->rows[i].note = note_of(&found.plans[i], facts, earlier);
    }
    for (struct hook_set **link = &idle_sets; *link; link = &(*link)->next_idle) {
        struct hook_set *idle = *link;
        if (!is_same_set(idle, fresh)) continue;
        *link = idle->next_idle;
        os_unmap(fresh, size);
        return idle;
    }
    return fresh;
}

static void install(struct job *job) {
    for (size_t i = 0; i < job->count; i++) {
        job->hooks[i].reports_itself = false;
        if (job->hooks[i].note == NO_NOTE) job->plans[i].refusal = REFUSED_NO_ROOM;
    }
    patch_all(job);
    instrumented_attach(job->plans, job->hooks, job->count);
    for (size_t i = 0; i < job->count; i++)
        if (job->hooks[i].note != NO_NOTE) notes_refuse(job->hooks[i].note, job->plans[i].refusal);
}

static void refuse_all(struct matches found, const struct module_record *facts,
                       enum refusal refusal) {
    uint32_t earlier = notes_count();
    for (size_t i = 0; i < found.count; i++) {
        uint32_t note = note_of(&found.plans[i], facts, earlier);
        if (note != NO_NOTE) notes_refuse(note, refusal);
    }
}

/* The free memory may be a narrow gap, just below an executable that has a fixed address. */
static uintptr_t start_of(const struct link_map *module, const struct image *image) {
    for (unsigned i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == PT_LOAD)
            return module->l_addr + image->segments[i].p_vaddr;
    return module->l_addr;
}

static struct patches hook_matches(const struct link_map *module, const struct image *image,
                                   const struct image *debug, const struct module_record *facts) {
    struct matches found = match_module(image, debug, facts);
    if (!found.count) return (struct patches){0};
    size_t size = whole_pages(found.count * sizeof(struct stub));
    char *start = decoder.decode ? code_map_near(start_of(module, image), size) : NULL;
    struct hook_set *set = start ? take_set(found, facts) : NULL;
    if (!set) {
        if (start) os_unmap(start, size);
        refuse_all(found, facts, decoder.decode ? REFUSED_NO_ROOM : REFUSED_UNDECODED);
        return (struct patches){0};
    }
    plans_make(image, &decoder, found.plans, found.count);
    install(&(struct job){.module = module,
                          .image = image,
                          .plans = found.plans,
                          .stubs = (struct stub *)start,
                          .hooks = set->rows,
                          .count = found.count});
    return (struct patches){start, size, set};
}

static void watch_announcer(const struct link_map *program, const struct image *image,
                            enum announcement what, const char *name) {
    static struct rule_hook hooks[ANNOUNCEMENTS];
    struct plan plan = {.function = image_function(image, name), .is_only_watched = true};
    if (!plan.function.name) return;
    struct stub *stub = decoder.decode ? code_map_near(start_of(program, image), PAGE_BYTES) : NULL;
    if (stub) {
        hooks[what].announces = (uint8_t)what;
        plans_make(image, &decoder, &plan, 1);
        patch_all(&(struct job){.module = program,
                                .image = image,
                                .plans = &plan,
                                .stubs = stub,
                                .hooks = &hooks[what],
                                .count = 1});
    }
    instrumented_expect(what, stub && !plan.refusal);
}

struct patches patches_attach(const struct link_map *module) {
    if (module == dynamic_own_module() || !symbols_have_file(module)) return (struct patches){0};
    struct module_record facts;
    struct image image;
    symbols_identify(module, &facts);
    if (symbols_open_file(module, &facts, &image)) {
        profiler_limit(LIMIT_SYMBOLS_UNREAD, facts.name,
                       "its file is gone, changed or out of reach, so rules miss its functions");
        return (struct patches){0};
    }
    if (module == dynamic_executable()) {
        watch_announcer(module, &image, ANNOUNCES_ENTRY, INSTRUMENT_ENTER);
        watch_announcer(module, &image, ANNOUNCES_EXIT, INSTRUMENT_EXIT);
    }
    struct image debug = {0};
    if (match_any_rules() && debug_symbols_suit_hooks(&image))
        debug = debug_symbols_open(&image, facts.path, profiler.debug_folders);
    struct patches patches = hook_matches(module, &image, &debug, &facts);
    os_unmap_file(debug.file);
    os_unmap_file(image.file);
    return patches;
}

struct patches patches_divert(const struct link_map *module, const struct image *image,
                              struct plan *plans, struct diversion *diversions, size_t count) {
    open_decoder();
    size_t size = whole_pages(count * sizeof(struct stub));
    struct job job = {.module = module,
                      .image = image,
                      .plans = plans,
                      .stubs = decoder.decode ? code_map_near(start_of(module, image), size) : NULL,
                      .diversions = diversions,
                      .count = count};
    if (!job.stubs) {
        refuse_patches(&job, decoder.decode ? REFUSED_NO_ROOM : REFUSED_UNDECODED);
        return (struct patches){0};
    }
    plans_make(image, &decoder, plans, count);
    patch_all(&job);
    return (struct patches){job.stubs, size, NULL};
}

void patches_detach(struct patches patches) {
    if (!patches.start) return;
    if (patches.hooks) {
        instrumented_detach(patches.hooks->rows);
        patches.hooks->next_idle = idle_sets;
        idle_sets = patches.hooks;
    }
    os_unmap(patches.start, patches.size);
}
