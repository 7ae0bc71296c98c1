#include "preload/allocators/shortfall.h"

#include "preload/allocators/signs.h"
#include "preload/loader/dynamic.h"
#include "tagger/base/text.h"
#include "tagger/patching/cpu.h"
#include "tagger/patching/plan.h"

struct tally {
    size_t hooked, allocating, freeing, refused;
    const struct plan *first_refused;
};

static struct tally tally_of(const struct findings *found) {
    struct tally tally = {0};
    for (const struct plan *plan = found->plans; plan < found->plans + found->count; plan++) {
        const struct allocator_function *function = function_of_plan(plan);
        if (function->action >= ACTION_OWN) continue;
        tally.allocating += function_allocates(function);
        tally.freeing += function->action == ACTION_FREE;
        tally.hooked += !plan->refusal;
        if (plan->refusal && !tally.refused++) tally.first_refused = plan;
    }
    return tally;
}

/* A function that the compiler inlined at every call keeps its symbol, unless it is static. Gives
 * "malloc" or "free" if nothing calls the functions of that kind; or NULL. */
static const char *never_called(const struct link_map *module, const struct image *image,
                                const struct findings *found) {
    bool allocates = false, frees = false, is_exported = false;
    for (const struct plan *plan = found->plans; plan < found->plans + found->count; plan++) {
        const struct allocator_function *function = function_of_plan(plan);
        bool *kind = function->action == ACTION_FREE ? &frees : &allocates;
        *kind = *kind || inspect_may_refer_to(image, plan->function.start);
        is_exported |= dynamic_symbol(module, plan->function.name) != NULL;
    }
    if (is_exported && (module != dynamic_executable() || allocates == frees)) return NULL;
    return !allocates ? "malloc" : !frees ? "free" : NULL;
}

#define SAY(...) say(shortfall, (const char *const[]){__VA_ARGS__, NULL})

static void say(struct shortfall *shortfall, const char *const *parts) {
    struct text text = TEXT_IN(shortfall->text);
    while (*parts) text_add(&text, *parts++);
}

void shortfall_of(struct shortfall *shortfall, const struct link_map *module,
                  const struct image *image, const struct findings *found, unsigned families,
                  bool has_symbols) {
    static const char symbols_remedy[] =
        "; run a build that is not stripped, or set HEAPTAG_DEBUG_DIR to where its debug file is";
    static const char inlining_remedy[] = "; build the allocator in a file of its own, without LTO";
    const char *name = family_names[families ? __builtin_ctz(families) : FAMILY_NONE];
    const char *uncalled;
    struct tally tally = tally_of(found);
    bool is_seen = tally.hooked || found->is_wrapped;
    *shortfall = (struct shortfall){is_seen ? LIMIT_ALLOCATOR_PARTIAL : LIMIT_ALLOCATOR_UNSEEN, ""};
    if (tally.refused)
        SAY("calls of ", tally.first_refused->function.name,
            tally.refused > 1 ? " and other functions of " : " of ", name,
            " are not counted, since ", refusal_reason(tally.first_refused->refusal));
    else if (found->is_cut)
        SAY("it has too many allocating functions to hook them all");
    else if (families && !has_symbols && !is_seen)
        SAY(name, " is linked in and has no symbols, so its heap is not counted", symbols_remedy);
    else if (families && !has_symbols && !found->has_own_names)
        SAY(name,
            " is linked in and has no symbols, so only the functions that it exports are counted",
            symbols_remedy);
    else if (found->is_wrapped || (!families && !found->has_own_names && !tally.hooked))
        return;
    else if (!tally.allocating && families)
        SAY(name, " is linked in, but its malloc is inlined or has another prefix, so its heap is "
                  "not counted; give the rule `allocator PREFIX`, or build it without LTO");
    else if (!tally.allocating || !tally.freeing)
        SAY("the ", tally.allocating ? "free" : "malloc", " of ", name,
            " is inlined or missing, so its calls are not counted", inlining_remedy);
    else if (!families && found->cloned)
        SAY("the compiler made the copy ", found->cloned, ", whose calls are not counted",
            inlining_remedy);
    else if (!families && (uncalled = never_called(module, image, found)))
        SAY("nothing calls its allocator's ", uncalled, ", which may have been inlined",
            inlining_remedy);
}
