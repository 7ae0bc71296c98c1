#include "preload/hooks/builtin.h"

#include "preload/hooks/code.h"
#include "preload/hooks/hooks.h"
#include "preload/loader/dynamic.h"
#include "preload/state/errand.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"

#include <errno.h>

/* The linker's names for the ends of the list, which may be empty. */
extern INTERNAL const struct hook_table first_table[] __asm__("__start_hook_tables");
extern INTERNAL const struct hook_table tables_end[] __asm__("__stop_hook_tables");
HOOK_TABLE(no_table) = {.library = ""};

struct gate_hook {
    struct hook_route route;
    const struct link_map *module; /* NULL for a free gate */
    const struct hook_table *table;
    const struct builtin_hook *row;
};

_Static_assert(sizeof(struct gate_hook) <= GATE_HOOK_BYTES, "it lies in cpu_gate_hooks");
_Static_assert(sizeof(struct hook_call) <= TRAMPOLINE_STATE_BYTES, "it lies in the frame");

static LASTING size_t gates_used;

static struct gate_hook *gate_hook(size_t gate) {
    return (struct gate_hook *)cpu_gate_hooks[gate];
}

struct store {
    Elf64_Addr *word;
    Elf64_Addr value;
};

static void store(void *argument, uintptr_t shift) {
    const struct store *change = argument;
    *(Elf64_Addr *)((uintptr_t)change->word + shift) = change->value;
}

/* Some linkers put the symbols in one segment with the code. */
static bool set_symbol(const struct link_map *module, Elf64_Sym *symbol, uintptr_t address) {
    struct store change = {&symbol->st_value, address - module->l_addr};
    const Elf64_Phdr *code = code_segment(module, (uintptr_t)symbol);
    if (!code) return dynamic_patch(module, change.word, change.value);
    if (profiler.attached && code_may_be_running) {
        struct code_edit edit = {.address = (uintptr_t)change.word, .size = sizeof change.value};
        memcpy(edit.bytes, &change.value, sizeof change.value);
        return errand_ask(ASK_EDITS, (uintptr_t)&edit, 1) > 0;
    }
    void *trial = os_map(PAGE_BYTES);
    bool allowed = trial && code_seal(trial, PAGE_BYTES);
    if (trial) os_unmap(trial, PAGE_BYTES);
    return allowed && code_edit(module, code, store, &change);
}

static void note_failure(const struct link_map *module) {
    profiler_limit(LIMIT_LIBRARY_UNHOOKED, base_name(module->l_name),
                   "its functions could not all be hooked, so some calls are not counted");
}

static bool redirect(const struct link_map *module, const struct hook_table *table,
                     const struct builtin_hook *row) {
    Elf64_Sym *symbol = dynamic_symbol(module, row->function);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return false;
    uintptr_t function = module->l_addr + symbol->st_value;
    const Elf64_Phdr *code = code_segment(module, function);
    if (!code) return false; /* another table has it */
    cpu_trampoline_open();
    size_t gate = 0;
    /* An earlier attach may have made it, and the program may have kept its address. */
    while (gate < gates_used && (gate_hook(gate)->module != module || gate_hook(gate)->row != row))
        gate++;
    if (gate == gates_used)
        for (gate = 0; gate < gates_used && gate_hook(gate)->module;) gate++;
    if (gate < GATES_MAX) {
        if (gate == gates_used) gates_used++;
        *gate_hook(gate) = (struct gate_hook){
            .route = {.original = (const void *)function,
                      .own_start = module->l_addr + code->p_vaddr,
                      .own_size = code->p_memsz,
                      .is_builtin = true},
            .module = module,
            .table = table,
            .row = row,
        };
        if (set_symbol(module, symbol, (uintptr_t)cpu_gates[gate])) {
            /* Older programs ask for the same function under another version. */
            while ((symbol = dynamic_alias(module, row->function, function - module->l_addr)) &&
                   set_symbol(module, symbol, (uintptr_t)cpu_gates[gate]))
                continue;
            return true;
        }
        gate_hook(gate)->module = NULL;
    }
    note_failure(module);
    return false;
}

/* For the slots that the loader filled before the symbols were changed. */
static void redirect_slot(void *library, struct import import) {
    const struct gate_hook *any = library;
    void *bound;
    memcpy(&bound, import.slot, sizeof bound);
    if ((uintptr_t)bound - any->route.own_start >= any->route.own_size) return;
    for (size_t gate = 0; gate < gates_used; gate++)
        if (gate_hook(gate)->module && gate_hook(gate)->route.original == bound &&
            !dynamic_patch(import.module, import.slot, (uintptr_t)cpu_gates[gate]))
            note_failure(any->module);
}

static void redirect_slots(const struct link_map *library, const struct link_map *first_new) {
    size_t gate = 0;
    while (gate_hook(gate)->module != library) gate++;
    for (const struct link_map *user = first_new; user; user = user->l_next)
        if (user != dynamic_own_module()) dynamic_each_import(user, redirect_slot, gate_hook(gate));
}

void builtin_attach(const struct link_map *first_new) {
    for (const struct link_map *module = first_new; module; module = module->l_next) {
        bool hooked = false;
        for (const struct hook_table *table = first_table; table < tables_end; table++) {
            if (!table->count || !glob_matches(table->library, base_name(module->l_name)) ||
                (table->wanted && !table->wanted()))
                continue;
            for (size_t i = 0; i < table->count; i++)
                hooked |= redirect(module, table, &table->rows[i]);
        }
        if (hooked) redirect_slots(module, first_new);
    }
}

void builtin_detach_gone(void) {
    for (size_t gate = 0; gate < gates_used; gate++)
        if (!dynamic_is_loaded(gate_hook(gate)->module)) gate_hook(gate)->module = NULL;
}

static void restore_slot(void *unused __attribute__((unused)), struct import import) {
    uintptr_t bound;
    memcpy(&bound, import.slot, sizeof bound);
    size_t gate = (bound - (uintptr_t)cpu_gates) / GATE_BYTES;
    if (gate < gates_used)
        dynamic_patch(import.module, import.slot, (uintptr_t)gate_hook(gate)->route.original);
}

void builtin_withdraw(void) {
    bool any = false;
    for (size_t gate = 0; gate < gates_used; gate++) {
        const struct gate_hook *hook = gate_hook(gate);
        if (!hook->module) continue;
        any = true;
        uint64_t value = (uintptr_t)cpu_gates[gate] - hook->module->l_addr;
        Elf64_Sym *symbol;
        while ((symbol = dynamic_alias(hook->module, hook->row->function, value)) &&
               set_symbol(hook->module, symbol, (uintptr_t)hook->route.original))
            continue;
    }
    for (const struct link_map *user = dynamic_executable(); any && user; user = user->l_next)
        dynamic_each_import(user, restore_slot, NULL);
}

/* A tail call from the library to itself returns to the trampoline, so the gate missed it. */
static bool is_inner_call(const struct trampoline_frame *frame) {
    const struct hook_route *route = frame->hook;
    while ((frame = trampoline_tail_caller(frame)))
        if (frame->hook->own_start == route->own_start ||
            frame->return_address - route->own_start < route->own_size)
            return true;
    return false;
}

bool builtin_before(struct trampoline_frame *frame) {
    const struct gate_hook *hook = (const struct gate_hook *)frame->hook;
    if (is_inner_call(frame)) return false;
    struct hook_call *call = (struct hook_call *)frame->state;
    for (unsigned i = 0; i < REGISTER_ARGUMENTS; i++) call->arguments[i] = frame->registers[i];
    call->library = hook->module;
    call->stack = &frame->return_address;
    int saved_errno = errno;
    bool follow = !hook->table->before || hook->table->before(hook->row, call);
    errno = saved_errno;
    return follow && hook->table->after;
}

void builtin_after(struct trampoline_frame *frame, bool returned) {
    const struct gate_hook *hook = (const struct gate_hook *)frame->hook;
    struct hook_call *call = (struct hook_call *)frame->state;
    call->result = returned ? frame->registers[REGISTER_RESULT] : 0;
    call->unwound = !returned;
    int saved_errno = errno;
    if (profiler_ready()) hook->table->after(hook->row, call);
    if (returned) frame->registers[REGISTER_RESULT] = call->result;
    errno = saved_errno;
}
