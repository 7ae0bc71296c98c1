/* Naming sites. Each test builds its own program, since how it was built is what is under test. */
#include "tests/support/harness.h"

TestSuite(tool_sites, .timeout = 120);

static const char shop[] =
    "#include <stdlib.h>\n"
    "#include <string.h>\n"
    "#define FRAME __attribute__((noipa))\n"
    "void *volatile kept;\n"
    "FRAME void *xmalloc(size_t size) { return kept = malloc(size); }\n"
    "FRAME void *pool_get(size_t size) { return kept = malloc(size); }\n"
    "static inline __attribute__((always_inline)) void grow(void) { kept = malloc(1000); }\n"
    "FRAME void add_cart(void) { grow(); }\n"
    "FRAME static void load_image(void) { kept = xmalloc(20000); }\n"
    "FRAME void copy_name(const char *name) { kept = strdup(name); }\n"
    "FRAME void use_pool(void) { kept = pool_get(POOL); }\n"
    "int main(void) { add_cart(); load_image(); copy_name(\"four\"); use_pool(); }\n";

static void build_shop(const char *flags) {
    write_file("shop.c", shop);
    assert_succeeded(run("sh", "-c", text("cc -O2 -Wl,--build-id shop.c -o shop %s", flags)));
}

static json_t *profile_shop(void) {
    assert_succeeded(run_preloaded("./shop"));
    return heaptag_json("report", "heaptag.out");
}

static void assert_site(json_t *report, const char *function, int line, int bytes) {
    json_t *site = row(report, "sites", function);
    assert_contains(string_at(site, "file"), "shop.c");
    assert_number(site, "line", line);
    assert_number(site, "live_bytes", bytes);
}

static void assert_shop_has_its_names(json_t *report) {
    assert_site(report, "grow", 7, 1000);
    assert_site(report, "load_image", 9, 20000);
    assert_site(report, "copy_name", 10, 5);
    assert_site(report, "pool_get", 6, 300);
    cr_assert_eq(json_array_size(member(report, "limits")), 0);
}

Test(tool_sites, they_have_lines_and_look_through_wrappers_with_or_without_pie) {
    build_shop("-DPOOL=300 -g");
    assert_shop_has_its_names(profile_shop());
    build_shop("-DPOOL=300 -g -no-pie");
    assert_shop_has_its_names(profile_shop());
}

Test(tool_sites, a_separate_debug_file_names_them) {
    build_shop("-DPOOL=300 -g && objcopy --only-keep-debug shop shop.debug && strip shop && "
               "objcopy --add-gnu-debuglink=shop.debug shop");
    assert_shop_has_its_names(profile_shop());
}

Test(tool_sites, a_stack_lists_inlined_calls_innermost_first) {
    build_shop("-DPOOL=300 -g");
    profile_shop();
    json_t *report = heaptag_json("report", "heaptag.out", "--by", "stack");
    json_t *calls = member(find_where(member(report, "stacks"), "function", "grow"), "calls");
    cr_assert(json_is_true(member(json_array_get(calls, 0), "inlined")));
    assert_string(json_array_get(calls, 1), "function", "add_cart");
    assert_number(json_array_get(calls, 1), "line", 8);
    assert_string(json_array_get(calls, 2), "function", "main");
}

Test(tool_sites, a_stripped_function_goes_by_its_start_and_not_by_a_neighbour) {
    build_shop("-DPOOL=300 -rdynamic");
    const char *start = run("sh", "-c", "nm shop | sed -n 's/^0*\\(.*\\) t load_image/\\1/p'").out;
    assert_succeeded(run("strip", "shop"));
    json_t *site = row(profile_shop(), "sites", text("shop+0x%lx", strtoul(start, NULL, 16)));
    assert_number(site, "live_bytes", 20000);
}

Test(tool_sites, a_file_that_changed_or_went_is_reported_and_not_trusted) {
    build_shop("-DPOOL=300 -g");
    profile_shop();
    build_shop("-DPOOL=301 -g");
    json_t *report = heaptag_json("report", "heaptag.out");
    assert_limit(report, "build_id_mismatch");
    cr_assert_null(find_row(report, "sites", "load_image"));
    remove("shop");
    assert_limit(heaptag_json("report", "heaptag.out"), "module_missing");
}

Test(tool_sites, rules_give_a_report_what_they_would_have_given_the_run) {
    build_shop("-DPOOL=300 -g");
    write_file("rules", "tag images function load_*\ntag carts function add_cart\n"
                        "tag inlined function grow\ntag strings library libc.so*\n"
                        "wrapper pool_*\n");
    assert_succeeded(run_heaptag("run", "--out", "ruled", "--rules", "rules", "--", "./shop"));
    profile_shop();
    json_t *ruled = heaptag_json("report", "ruled");
    json_t *afresh = heaptag_json("report", "heaptag.out", "--rules", "rules");
    assert_number(row(afresh, "tags", "images"), "live_bytes", 20000);
    assert_site(afresh, "use_pool", 11, 300);
    assert_limit(afresh, "rule_unmatched");
    cr_assert(json_equal(member(ruled, "tags"), member(afresh, "tags")));
    cr_assert(json_equal(member(ruled, "sites"), member(afresh, "sites")));
}

Test(tool_sites, two_builds_differ_only_where_the_program_does) {
    build_shop("-DPOOL=300 -g && cp shop first");
    assert_succeeded(run_heaptag("run", "--out", "before", "./first"));
    build_shop("-DPOOL=2348 -g -no-pie -falign-functions=256");
    assert_succeeded(run_heaptag("run", "--out", "after", "./shop"));
    json_t *diff = heaptag_json("diff", "before", "after");
    assert_number(diff, "live_bytes", 2048);
    cr_assert_eq(json_array_size(member(diff, "sites")), 1);
    assert_site(diff, "pool_get", 6, 2048);
}

Test(tool_sites, cxx_is_demangled_and_its_containers_are_looked_through) {
    write_file("shop.cpp", "#include <vector>\n"
                           "namespace shop { struct Cart { void add(int); std::vector<char> v; };\n"
                           "__attribute__((noipa)) void Cart::add(int n) { v.resize(n); } }\n"
                           "int main() { (new shop::Cart)->add(7000); }\n");
    for (int level = 0; level <= 2; level += 2) {
        assert_succeeded(run("c++", "-g", "-fno-optimize-sibling-calls", text("-O%d", level),
                             "shop.cpp", "-o", "shop"));
        assert_site(profile_shop(), "shop::Cart::add(int)", 3, 7000);
    }
}
