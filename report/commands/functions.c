#include <string.h>

#include "report/base/array.h"
#include "report/base/files.h"
#include "report/commands/command.h"
#include "report/json/values.h"
#include "report/launch/launch.h"
#include "report/symbols/locate.h"
#include "report/text/output.h"
#include "tagger/base/text.h"
#include "tagger/patching/plan.h"

struct listing {
    const char *glob, *module;
    bool json, by_offset;
    uint64_t offset;
    ARRAY(struct plan) plans;
};

static void add_if_named(void *context, struct function_symbol function) {
    struct listing *listing = context;
    if (plan_is_cold_half(function.name)) return;
    struct spellings spellings;
    spellings_of_symbol(&spellings, function.name);
    if (listing->by_offset ? function.start == listing->offset
                           : spellings_match(&spellings, listing->glob) >= 0)
        array_add(&listing->plans)->function = function;
}

static const char *shown_name(const char *symbol) {
    struct spellings spellings;
    spellings_of_symbol(&spellings, symbol);
    return name_of(spellings.rows[spellings.demangled ? spellings.count - 1 : 0]);
}

static int by_name(const void *left, const void *right) {
    const struct function_symbol *one = &((const struct plan *)left)->function;
    const struct function_symbol *other = &((const struct plan *)right)->function;
    int order = strcmp(one->name, other->name);
    return order ? order : ORDER(one->start, other->start);
}

/* Leaves the plans in order of the names to show, each once. */
static void list_functions(struct listing *listing, const struct image *image, const char *path) {
    struct image debug = locate_symbols_for_rules(image, path);
    image_each_function(image, add_if_named, listing);
    image_each_function(&debug, add_if_named, listing);
    if (listing->by_offset && !listing->plans.count)
        array_add(&listing->plans)->function =
            (struct function_symbol){listing->glob, listing->offset, 0};
    struct decoder decoder;
    decoder_open(&decoder, ZydisDecoderInit, ZydisDecoderDecodeFull);
    plans_sort(listing->plans.rows, listing->plans.count);
    plans_make(image, &decoder, listing->plans.rows, listing->plans.count);
    array_each (plan, &listing->plans) plan->function.name = shown_name(plan->function.name);
    array_sort(&listing->plans, by_name);
    size_t kept = 0;
    array_each (plan, &listing->plans) {
        if (!kept || by_name(plan, &listing->plans.rows[kept - 1]) != 0)
            listing->plans.rows[kept++] = *plan;
    }
    listing->plans.count = kept;
    os_unmap_file(debug.file);
}

static void write_json(const struct listing *listing) {
    json_t *rows = json_array();
    array_each (plan, &listing->plans) {
        json_array_append_new(
            rows,
            json_pack("{so so sI sI ss* ss*}", "name", text_json(plan->function.name), "module",
                      text_json(listing->module), "offset", (json_int_t)plan->function.start,
                      "size_bytes", (json_int_t)plan->function.size, "refused",
                      plan->refusal ? refusal_code(plan->refusal) : NULL, "reason",
                      plan->refusal ? refusal_reason(plan->refusal) : NULL));
    }
    write_value(stdout, json_pack("{so}", "functions", rows));
    putchar('\n');
}

static void print_text(const struct listing *listing) {
    enum { PLACE_WIDTH = 11 };
    struct output output = output_to(stdout);
    const char *module = printable(listing->module);
    int64_t refused = 0;
    array_each (plan, &listing->plans) {
        print_styled(&output, STYLE_DIM, "%s+%-#*lx", module, PLACE_WIDTH, plan->function.start);
        printf(" %s", printable(plan->function.name));
        if (plan->refusal)
            print_styled(&output, STYLE_WARNING, "  refused: %s", refusal_reason(plan->refusal));
        putchar('\n');
        refused += plan->refusal != REFUSED_NOT;
    }
    fflush(stdout);
    if (listing->plans.count)
        complain("%s can be hooked; %s refused",
                 format_counted((int64_t)listing->plans.count - refused, "function"),
                 format_count(refused, false));
    else
        complain("no function of %s is named `%s`; it may be in a library, or inlined or stripped",
                 listing->module, listing->glob);
}

static bool list_file(struct listing *listing, const char *path, struct failure *failure) {
    struct mapping mapping;
    if (!mapping_of_file(&mapping, path, failure)) return false;
    struct image image;
    bool known = image_open(&image, (struct mapped_file){mapping.bytes, mapping.size}) &&
                 ((const Elf64_Ehdr *)mapping.bytes)->e_machine == DECODER_MACHINE;
    if (known) {
        list_functions(listing, &image, path);
        (listing->json ? write_json : print_text)(listing);
    }
    free(listing->plans.rows);
    mapping_close(&mapping);
    return known || fail(failure, "%s is not an x86-64 program or library", path);
}

static const struct flag *flag_at(size_t index) {
    static const struct flag json = {"json", NULL, "print one JSON object", take_switch,
                                     offsetof(struct listing, json)};
    return index ? NULL : &json;
}

static bool run(void *context, char **operands, struct failure *failure) {
    struct listing listing = *(struct listing *)context;
    char module[RULE_WORD_MAX + 1];
    listing.glob = operands[1] ? operands[1] : "*";
    listing.by_offset = plan_parse_offset(listing.glob, module, sizeof module, &listing.offset);
    text_copy(module, sizeof module, base_name(operands[0]));
    cut_library_suffix(module);
    listing.module = module;
    const char *path = program_find(operands[0]);
    return list_file(&listing, path ?: operands[0], failure);
}

const struct command functions_command = {
    .name = "functions",
    .operands = "PROGRAM [GLOB]",
    .summary = "Lists the functions that rules can hook, and why any can't be.",
    .details = "\nPROGRAM is a program, as `run` would find it, or a library's file. Its own\n"
               "functions are listed, not those of its libraries. GLOB is as in a rule.\n",
    .examples = "  heaptag functions redis-server '*Command'\n"
                "  heaptag functions /usr/lib/x86_64-linux-gnu/libsqlite3.so.0\n"
                "  heaptag functions ./game 'World::*'\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = 2,
    .options = &(struct listing){0},
    .run = run,
};
