/* Whatever name a report prints, a rule matches. */
#include <string.h>

#include "tests/e2e/names/names.h"

TestSuite(spelling, .timeout = 120);

/* In the process, and again on the trace. */
static void assert_rule_takes_the_cache(const char *word) {
    write_file("rules", text("tag found function \"%s\"\n", word));
    script("rm -rf ruled plain; heaptag run --quiet --out ruled --rules rules -- ./game\n"
           "heaptag run --quiet --out plain -- ./game");
    assert_number(row(heaptag_json("report", "ruled"), "tags", "found"), "live_bytes", CACHE_BYTES);
    assert_number(row(heaptag_json("report", "plain", "--rules", "rules"), "tags", "found"),
                  "live_bytes", CACHE_BYTES);
}

static void build_with_symbol(const char *symbol, const char *more) {
    write_file("game.c", text("#include <stdlib.h>\nvoid *volatile kept;\n"
                              "void load(void) __asm__(\"\\\"%s\\\"\");\n"
                              "void load(void) { kept = malloc(70001); }\n%s\n"
                              "int main(void) { load(); }\n",
                              symbol, more));
    script("cc game.c -o game");
}

Test(spelling, each_scheme_is_printed_as_a_rule_spells_it) {
    static const char *const pairs[][3] = {
        {"_ZN4shop3addIiEEvPT_.isra.0", "shop::add<int>(int*)", ""},
        {"_ZN4shop4nameB5cxx11Ev", "shop::name[abi:cxx11]()", ""},
        {"_RNvNtCs1234_4shop4cartu7caf_dma.llvm.77", "shop::cart::café", ""},
        {"_D4shop4cart3addFiZv", "shop.cart.add(int)", ""},
        {"shop__cart__add__2", "shop.cart.add", "void __gnat_initialize(void) {}"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        build_with_symbol(pairs[i][0], pairs[i][2]);
        assert_rule_takes_the_cache(pairs[i][1]);
        assert_site_is(heaptag_json("report", "plain"), CACHE_BYTES, pairs[i][1]);
    }
}

Test(spelling, a_long_name_is_demangled_and_matched_to_its_end) {
    const char *symbol = "_ZN", *name = "";
    for (int i = 0; i < 200; i++) {
        symbol = text("%s60n%059d", symbol, i);
        name = text("%sn%059d::", name, i);
    }
    build_with_symbol(text("%s3runEv", symbol), "");
    assert_rule_takes_the_cache("n0*199::run");
    assert_site_is(heaptag_json("report", "plain"), CACHE_BYTES, text("%srun()", name));
}

static void assert_rules_see_the_stripped_name(const char *how) {
    write_game();
    script(text("cc -O2 -g game.c -o game; objcopy --only-keep-debug game apart; strip game\n%s",
                how));
    assert_rule_takes_the_cache("load_world");
    script("heaptag run --quiet --out timed --rule 'timer load_world' -- ./game");
    assert_number(row(heaptag_json("report", "timed"), "entries", "load_world"), "count", 1);
    assert_contains(script("heaptag functions ./game 'load_w*'"), "load_world");
}

Test(spelling, rules_see_the_symbols_of_a_debug_file) {
    assert_rules_see_the_stripped_name("objcopy --add-gnu-debuglink=apart game");
}

Test(spelling, rules_see_the_symbols_that_fedora_packs_into_a_stripped_file) {
    needs_program("xz");
    assert_rules_see_the_stripped_name("strip -g apart; xz --block-size=1000 apart\n"
                                       "objcopy --add-section .gnu_debugdata=apart.xz game");
}

Test(spelling, a_function_with_no_name_is_matched_by_its_start) {
    write_game();
    const char *start =
        script("cc -O2 game.c -o game\n"
               "printf %s $(nm game | sed -n 's/^0*\\(.*\\) t load_world/\\1/p'); strip game");
    assert_rule_takes_the_cache(text("game+0x%s", start));
}

Test(spelling, a_symbol_with_no_size_names_its_function_and_not_the_next) {
    write_file("code.s",
               ".macro function name, bytes\n\\name: .cfi_startproc\n"
               "push %rax\n.cfi_adjust_cfa_offset 8\nmov $\\bytes, %edi\ncall malloc@PLT\n"
               "pop %rcx\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n.endm\n"
               ".globl by_hand\nfunction by_hand, 70001\nfunction .Lnext, 501\n"
               ".globl next\nnext: jmp .Lnext\n.section .note.GNU-stack\n");
    write_file("game.c",
               "void by_hand(void), next(void);\nint main(void) { by_hand(); next(); }\n");
    script("cc game.c code.s -o game");
    assert_rule_takes_the_cache("by_hand");
    json_t *report = heaptag_json("report", "plain");
    assert_site_is(report, CACHE_BYTES, "by_hand");
    assert_contains(site_holding(report, 501), "game+0x");
}

Test(spelling, inlined_lambdas_and_local_methods_stay_apart_from_build_to_build) {
    write_file("game.cpp", "#include <stdlib.h>\nvoid *volatile kept;\n"
                           "namespace { struct Map { void grow() { kept = malloc(300); } }; }\n"
                           "namespace { struct Set { void grow() { kept = malloc(400); } }; }\n"
                           "__attribute__((noipa)) void load(int) {\n"
                           "    [] { kept = malloc(100 + MOVED); }();\n"
                           "    { auto second = [] { kept = malloc(200 - MOVED); }; second(); }\n"
                           "    Map().grow(); Set().grow();\n}\nint main() { load(0); }\n");
    script("c++ -O2 -g -DMOVED=0 game.cpp -o game; heaptag run --quiet --out before -- ./game\n"
           "sed -i '1s/^/\\n\\n/' game.cpp\n"
           "c++ -O2 -g -DMOVED=7 game.cpp -o game; heaptag run --quiet --out after -- ./game");
    json_t *report = heaptag_json("report", "before");
    assert_site_is(report, 300, "(anonymous namespace)::Map::grow game.cpp:3");
    assert_site_is(report, 400, "(anonymous namespace)::Set::grow game.cpp:4");
    json_t *diff = heaptag_json("diff", "before", "after");
    cr_assert_eq(json_array_size(member(diff, "sites")), 2);
    assert_number(row(diff, "sites", "load(int)::{lambda#1}::operator()"), "live_bytes", 7);
    assert_number(row(diff, "sites", "load(int)::{lambda#2}::operator()"), "live_bytes", -7);

    write_file("rules", "wrapper \"load(int)::{lambda#1}::operator()\"\n");
    assert_site_is(heaptag_json("report", "before", "--rules", "rules"), 100,
                   "load(int) game.cpp:6");
}

Test(spelling, an_allocator_with_no_name_is_no_site_where_its_wrapper_jumps_to_it) {
    write_file("game.c",
               "#include <stdlib.h>\n#define FRAME __attribute__((noipa))\nvoid *volatile kept;\n"
               "FRAME static void *carve(size_t size) { return kept = malloc(size); }\n"
               "FRAME void *palloc(size_t size) { return carve(size); }\n"
               "FRAME void *palloc0(size_t size) { return kept = carve(size); }\n"
               "FRAME void parse(void) { kept = palloc(70001); }\n"
               "int main(void) { parse(); kept = palloc0(501); }\n");
    script("cc -O2 -s -rdynamic game.c -o game");
    run_unsealed("./game");
    assert_site_is(heaptag_json("report", "heaptag.out"), CACHE_BYTES, "parse");
}
