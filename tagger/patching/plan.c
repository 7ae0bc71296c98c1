#include "tagger/patching/plan.h"

#include "tagger/base/sort.h"
#include "tagger/base/text.h"
#include "tagger/elf/eh_frame.h"

/* Some functions are unsafe to hook for reasons that their instructions may not show. */
static enum refusal refusal_by_name(const char *name) {
    static const struct {
        const char *glob;
        enum refusal refusal;
    } names[] = {
        {"dlopen", REFUSED_CALLER},          {"dlmopen", REFUSED_CALLER},
        {"dlsym", REFUSED_CALLER},           {"dlvsym", REFUSED_CALLER},
        {"setjmp", REFUSED_CALLER},          {"_setjmp", REFUSED_CALLER},
        {"__sigsetjmp", REFUSED_CALLER},     {"vfork", REFUSED_CALLER},
        {"getcontext", REFUSED_CALLER},      {"clone", REFUSED_RUNTIME},
        {"__clone*", REFUSED_RUNTIME},       {"syscall", REFUSED_RUNTIME},
        {"_Unwind_*", REFUSED_RUNTIME},      {"__cyg_profile_*", REFUSED_RUNTIME},
        {"__morestack*", REFUSED_RUNTIME},   {THUNK_NAMES, REFUSED_RUNTIME},
        {"mcount", REFUSED_RUNTIME},         {"__fentry__", REFUSED_RUNTIME},
        {"__libc_start_*", REFUSED_RUNTIME}, {"Builtins_*", REFUSED_RUNTIME}, /* V8's */
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (glob_matches(names[i].glob, name)) return names[i].refusal;
    return REFUSED_NOT;
}

static void note_slot(void *context, struct function_symbol slot) {
    struct inspection *module = context;
    if (strcmp(slot.name, INSTRUMENT_ENTER) == 0) module->instrument_slot = slot.start;
    if (module->caller_slot_count < CALLER_SLOTS_MAX &&
        refusal_by_name(slot.name) == REFUSED_CALLER)
        module->caller_slots[module->caller_slot_count++] = slot.start;
}

static enum refusal refusal_of_module(const struct image *image) {
    if (image_function(image, "_dl_debug_state").name) return REFUSED_RUNTIME;
    return image_relocates_code(image) ? REFUSED_RELOCATED : REFUSED_NOT;
}

static enum refusal decide(const struct inspection *module, bool has_go, struct plan *plan) {
    struct function_symbol *function = &plan->function;
    if (!image_at(module->image, function->start, PF_X).size) return REFUSED_NO_ENTRY;
    struct eh_function described;
    if (eh_frame_find(module->image, function->start, &described)) {
        if (!function->size && described.start != function->start) return REFUSED_NO_ENTRY;
        if (!function->size) function->size = described.size;
        eh_frame_advance(&described, function->start);
        if (described.has_no_caller || !inspect_is_entry(described.frame)) return REFUSED_NO_ENTRY;
    } else if (has_go) {
        return REFUSED_GO;
    }
    enum refusal refusal = plan->is_only_watched ? REFUSED_NOT : refusal_by_name(function->name);
    return refusal ? refusal : inspect_function(module, plan);
}

/* Where several names share an address and one is refused, all are. */
static void share_refusals(struct plan *plans, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (plans[i].function.start == plans[i - 1].function.start && !plans[i].refusal)
            plans[i].refusal = plans[i - 1].refusal;
    for (size_t i = count; i-- > 1;)
        if (plans[i].function.start == plans[i - 1].function.start)
            plans[i - 1].refusal = plans[i].refusal;
}

void plans_make(const struct image *image, const struct decoder *decoder, struct plan *plans,
                size_t count) {
    if (!count) return;
    struct inspection module = {
        .image = image, .decoder = decoder, .offset_table = image_section(image, ".got")};
    image_each_slot(image, note_slot, &module);
    if (image_section(image, ".interp"))
        module.instrument_function = image_function(image, INSTRUMENT_ENTER).start;
    enum refusal whole = refusal_of_module(image);
    bool has_go = image_section(image, ".go.buildinfo") != NULL;
    for (size_t i = 0; i < count; i++)
        plans[i].refusal = whole ? whole : decide(&module, has_go, &plans[i]);
    inspect_module(&module, plans, count);
    share_refusals(plans, count);
}

#define START_OF(plan) ((plan).function.start)

void plans_sort(struct plan *plans, size_t count) {
    SORT_BY(plans, count, START_OF);
}

bool plan_is_cold_half(const char *symbol) {
    const char *suffix = strstr(symbol, ".cold");
    return suffix && (!suffix[strlen(".cold")] || suffix[strlen(".cold")] == '.');
}

bool plan_parse_offset(const char *word, char *module, size_t module_size, uint64_t *offset) {
    static const char digits[] = "0123456789abcdef";
    const char *plus = strrchr(word, '+');
    if (!plus || plus == word || plus[1] != '0' || (plus[2] | ' ') != 'x' || !plus[3]) return false;
    *offset = 0;
    for (const char *at = plus + 3; *at; at++) {
        const char *digit = strchr(digits, *at | ' ');
        if (!digit || *offset >> 60) return false;
        *offset = *offset << 4 | (uint64_t)(digit - digits);
    }
    struct text text = text_in(module, module_size);
    text_bytes(&text, word, (size_t)(plus - word));
    return true;
}
