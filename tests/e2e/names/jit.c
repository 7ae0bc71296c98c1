/* Code in no file, named from perf-PID.map. Each test removes the map that its program wrote. */
#include <stdio.h>

#include "tests/e2e/names/names.h"

TestSuite(jit_names, .timeout = 180);

static const char *map_path(void) {
    return text("/tmp/perf-%lld.map", number_at(trace_header(load_only_trace()), "pid"));
}

static json_t *report(void) {
    return heaptag_json("report", "heaptag.out");
}

/* Each @ of the entries is the address of the code, whose call is in its bytes 4 and 5. */
static json_t *report_with_map(const char *address, const char *entries, const char *then) {
    script(text("printf '%s' | sed s/@/%s/g >%s; %s", entries, address, map_path(), then));
    struct outcome outcome = run_heaptag("report", "heaptag.out", "--json");
    remove(map_path());
    return json_printed_by(outcome);
}

Test(jit_names, a_map_names_code_only_if_it_is_this_process_s_and_covers_the_call) {
    write_file("jit.c", "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
                        "#include <sys/mman.h>\nvoid *volatile kept;\nint main(void) {\n"
                        "    void *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
                        "    memcpy(code, \"\\x55\\x48\\x89\\xe5\\xff\\xd6\\x5d\\xc3\", 8);\n"
                        "    kept = ((void *(*)(size_t, void *))code)(70001, malloc);\n"
                        "    printf(\"%lx\", (long)code);\n}\n");
    script("cc jit.c -o jit");
    const char *at = run_preloaded("./jit").out;
    assert_site_is(report_with_map(at, "junk\\r\\n\\r\\n0x@ 0x8 render page\\r\\n", ""),
                   CACHE_BYTES, "render page");
    assert_site_is(
        report_with_map(at, "@ 8 JS:~draw /a b/c.js:4:1\\n@ 8 JS:*draw /a b/c.js:4:1\\n", ""),
        CACHE_BYTES, "draw c.js:4");
    assert_site_is(report_with_map(at, "@ 8 first\\n@ 8 second\\n", ""), CACHE_BYTES,
                   "second or first");
    assert_limit(report_with_map(at, "@ 4 too_short\\n", ""), "jit_unnamed");
    assert_limit(report_with_map(at, "@ 8 stale\\n", text("touch -d '1 hour ago' %s", map_path())),
                 "jit_unnamed");
    report_with_map(at, "@ 8 render\\n", "heaptag seal heaptag.out");
    assert_site_is(report(), CACHE_BYTES, "render");
    assert_no_limit(report(), "jit_unnamed");
}

Test(jit_names, node_shows_the_script_function_that_took_a_buffer) {
    write_file("app.js", "const kept = [];\n"
                         "function takeBuffer() { kept.push(Buffer.alloc(70001)); }\n"
                         "for (let i = 0; i < 50; i++) takeBuffer();\n");
    assert_succeeded(run_heaptag("run", "--quiet", "--", needs_program("node"), "--perf-basic-prof",
                                 "--interpreted-frames-native-stack", "app.js"));
    remove(map_path());
    json_t *site = row(report(), "sites", "takeBuffer");
    assert_between(site, "alloc_bytes", 50 * CACHE_BYTES, 55 * CACHE_BYTES);
    assert_string(site, "file", text("%s/app.js", scratch()));
    assert_number(site, "line", 2);
}

Test(jit_names, java_shows_the_method_that_took_a_buffer_and_its_rules_all_match) {
    write_file("App.java",
               "import java.nio.ByteBuffer;\npublic class App {\n"
               "    static ByteBuffer[] kept = new ByteBuffer[2000];\n"
               "    static void take(int i) { kept[i] = ByteBuffer.allocateDirect(4096); }\n"
               "    public static void main(String[] words) {\n"
               "        for (int i = 0; i < kept.length; i++) take(i);\n"
               "        new java.util.zip.Deflater().end();\n    }\n}\n");
    assert_succeeded(run(needs_program("javac"), "-J-XX:TieredStopAtLevel=1", "App.java"));
    /* A method has a name once it is compiled, which here is after some hundreds of calls. */
    assert_succeeded(run_heaptag("run", "--quiet", "--rules", project_path("tools/rules/jvm.rules"),
                                 "--", needs_program("java"), "-XX:+PreserveFramePointer",
                                 "-Xbatch", "-XX:+UnlockDiagnosticVMOptions",
                                 "-XX:+DumpPerfMapAtExit", "App"));
    remove(map_path());
    json_t *answer = report();
    assert_between(row(answer, "sites", "App.take(int)"), "alloc_bytes", 1500 * 4096, 2000 * 4096);
    assert_between(row(answer, "tags", "Unsafe_AllocateMemory0"), "alloc_bytes", 2000 * 4096,
                   2100 * 4096);
    assert_no_limit(answer, "rule_unmatched");
    size_t index;
    json_t *site;
    json_array_foreach(member(answer, "sites"), index,
                       site) for (const char *const *helper =
                                      LIST("os::malloc", "AllocateHeap", "Arena::grow");
                                  *helper; helper++)
        cr_assert(!contains(string_at(site, "function"), *helper), "%s", shown_json(site));
}
