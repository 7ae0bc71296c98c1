/* Finding the build that ran, and never another. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/names/names.h"

TestSuite(finding, .timeout = 120);

#define BUILD_ID "$(readelf -n game | sed -n 's/.*Build ID: //p')"

static json_t *report(void) {
    return heaptag_json("report", "heaptag.out");
}

static void build_and_run(const char *commands) {
    write_game();
    script(commands);
    run_unsealed("./game");
}

Test(finding, a_sysroot_is_searched_without_following_its_links_out_of_it) {
    build_and_run("cc -O2 -g game.c -o game");
    script("mkdir -p \"image$(dirname \"$PWD\")\" image/release/7; ln -s /release/7 \"image$PWD\"\n"
           "mv game image/release/7; cc -O1 -g game.c -o game");
    assert_limit(report(), "build_id_mismatch");
    assert_cache_is_named(heaptag_json("report", "heaptag.out", "--sysroot", "image"));
}

Test(finding, a_debug_folder_serves_by_build_id_though_the_program_is_gone) {
    build_and_run("cc -O2 -g game.c -o game");
    script("id=" BUILD_ID "; rest=${id#??}; mkdir -p debug/.build-id/${id%$rest}\n"
           "objcopy --only-keep-debug game debug/.build-id/${id%$rest}/$rest.debug; rm game\n"
           "mkdir wrong; cc -O1 -g game.c -o wrong/game");
    assert_cache_is_nameless(heaptag_json("report", "heaptag.out", "--debug-dir", "wrong"));
    assert_cache_is_named(
        heaptag_json("report", "heaptag.out", "--debug-dir", "wrong", "--debug-dir", "debug"));
}

Test(finding, debuginfod_is_asked_only_when_named_and_its_cache_serves_afterwards) {
    needs_library("libdebuginfod.so.1");
    build_and_run("cc -O2 -g game.c -o game; id=" BUILD_ID "; mkdir -p served/buildid/$id\n"
                  "objcopy --only-keep-debug game served/buildid/$id/debuginfo; strip game");
    struct process server = start_with(.argv = LIST(needs_program("python3"), "-um", "http.server",
                                                    "--bind", "127.0.0.1", "-d", "served", "0"));
    wait_for_output(server, "...");
    long port = strtol(strstr(read_file(server.out_path), " port ") + strlen(" port "), NULL, 10);
    const char *const *ask = LIST(project_path("build/heaptag"), "report", "heaptag.out", "--json");
    const char *cache = text("XDG_CACHE_HOME=%s/cache", scratch());
    const char *home = text("HOME=%s", scratch());
    script("mkdir cache");

    assert_cache_is_nameless(json_printed_by(run_with(.argv = ask, .settings = LIST(cache, home))));
    cr_assert(!contains(read_file(server.err_path), "GET"));
    assert_cache_is_named(json_printed_by(
        run_with(.argv = ask,
                 .settings = LIST(cache, home, "no_proxy=127.0.0.1",
                                  text("DEBUGINFOD_URLS=http://127.0.0.1:%ld", port)))));
    stop(server, SIGTERM);
    assert_cache_is_named(json_printed_by(run_with(.argv = ask, .settings = LIST(cache, home))));
}

static long opens_of_the_debug_file(const char *processes) {
    assert_succeeded(run_with(.argv = LIST("sh", "-c", processes), .preload = true));
    return strtol(script("strace -o log -e trace=openat heaptag report heaptag.out --json >answer\n"
                         "grep -q fill_cache answer; rm -r heaptag.out; grep -c game.dbg log"),
                  NULL, 10);
}

Test(finding, a_debug_file_is_read_once_for_all_processes) {
    needs_program("strace");
    write_game();
    script("cc -O2 -g game.c -o game; objcopy --only-keep-debug game game.dbg; strip game\n"
           "objcopy --add-gnu-debuglink=game.dbg game");
    cr_assert_eq(opens_of_the_debug_file("./game; ./game; ./game; ./game; true"),
                 opens_of_the_debug_file("./game; true"));
}

Test(finding, a_file_with_no_build_id_is_known_by_its_content) {
    build_and_run("cc -O2 -g -Wl,--build-id=none game.c -o game");
    script("cp game copy; mv copy game");
    assert_cache_is_named(report());
    /* The same size, layout and date; only a name differs. */
    script("sed -i s/fill_cache/never_runs/ game.c; cc -O2 -g -Wl,--build-id=none game.c -o next\n"
           "touch -r game next; mv next game");
    assert_cache_is_nameless(report());
    assert_limit(report(), "build_id_mismatch");
}

Test(finding, with_nothing_to_know_a_file_by_one_that_is_newer_than_the_run_is_refused) {
    build_and_run("cc -O2 -g -Wl,--build-id=none game.c -o game");
    script("sed -i 's/\"fingerprint\":[0-9]*,//' heaptag.out/*");
    assert_cache_is_named(report());
    script("touch -d '1 minute' game");
    assert_cache_is_nameless(report());
}

Test(finding, a_debug_link_with_no_build_id_is_checked_by_its_sum) {
    build_and_run("cc -O2 -g -Wl,--build-id=none game.c -o game\n"
                  "objcopy --only-keep-debug game game.dbg; strip game\n"
                  "objcopy --add-gnu-debuglink=game.dbg game");
    assert_cache_is_named(report());
    script("sed -i s/fill_cache/never_runs/g game.dbg");
    assert_cache_is_nameless(report());
}

static void write_plugin_and_host(void) {
    write_file("plugin.c",
               "#include <stdlib.h>\nvoid *volatile kept;\n"
               "__attribute__((noipa)) static void inner(void) { kept = malloc(501); }\n"
               "void plugin_fill(void) { kept = malloc(70001); inner(); kept = 0; }\n");
    write_file("host.c",
               "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <fcntl.h>\n#include <stdio.h>\n"
               "#include <sys/mman.h>\n#include <sys/sendfile.h>\n#include <unistd.h>\n"
               "int main(int count, char **words) {\n"
               "    char path[40] = \"./libplugin.so\";\n"
               "    if (*words[1] == 'm') {\n"
               "        int copy = memfd_create(\"plugin\", 0);\n"
               "        sendfile(copy, open(path, O_RDONLY), 0, 1 << 20);\n"
               "        sprintf(path, \"/proc/self/fd/%d\", copy);\n"
               "    }\n"
               "    void *plugin = dlopen(path, RTLD_NOW);\n"
               "    unlink(\"libplugin.so\");\n"
               "    ((void (*)(void))dlsym(plugin, \"plugin_fill\"))();\n"
               "    if (count > 2 && puts(\"ready\") && !fflush(stdout)) pause();\n"
               "}\n");
    script("cc -O2 -g -shared -fPIC plugin.c -o built.so; cc host.c -o host -ldl");
}

Test(finding, a_library_that_is_gone_keeps_its_exported_names_and_rules_match_them) {
    write_plugin_and_host();
    for (const char *const *how = LIST("deleted", "memfd"); *how; how++) {
        script(text("cp built.so libplugin.so; rm -rf heaptag.out\n"
                    "heaptag run --quiet --rule 'tag fill function plugin_*' -- ./host %s",
                    *how));
        assert_site_is(report(), CACHE_BYTES, "plugin_fill");
        assert_contains(site_holding(report(), 501), "+0x");
        assert_number(row(report(), "tags", "fill"), "live_bytes", CACHE_BYTES + 501);
        /* The process itself can still read a memfd. */
        if (**how == 'd') assert_limit(report(), "symbols_unread");
    }
}

static void assert_mapped_library_is_read(const char *how) {
    write_plugin_and_host();
    script("mv built.so libplugin.so");
    struct process host = start_with(.argv = LIST("./host", how, "wait"), .preload = true);
    wait_for_output(host, "ready");
    assert_succeeded(run_heaptag("snapshot", text("%d", host.pid)));
    stop(host, SIGKILL);
    assert_site_is(report(), CACHE_BYTES, "plugin_fill plugin.c:4");
    assert_site_is(report(), 501, "inner plugin.c:3");
}

Test(finding, a_running_process_gives_up_a_memfd_library) {
    assert_mapped_library_is_read("memfd");
}

Test(finding, a_running_process_gives_root_a_deleted_library) {
    needs_hardware(run("sh", "-c", "set -- /proc/$$/map_files/*; cat \"$1\" >/dev/null").status ==
                       0,
                   "the right to open /proc/PID/map_files");
    assert_mapped_library_is_read("deleted");
}

Test(finding, split_dwarf_is_read_and_its_loss_is_a_limit_that_blames_no_other_function) {
    write_file("split.cpp", "#include <vector>\nstd::vector<char> *kept;\n"
                            "static inline __attribute__((always_inline)) void fill_cache() {\n"
                            "    kept->reserve(70001);\n}\n"
                            "int main() { kept = new std::vector<char>; fill_cache(); }\n");
    script("c++ -O2 -g -gsplit-dwarf -c split.cpp; c++ split.o -o game");
    run_unsealed("./game");
    assert_site_is(report(), CACHE_BYTES, "fill_cache split.cpp:4");
    script("rm split.dwo; heaptag seal heaptag.out; rm game");
    assert_site_is(report(), CACHE_BYTES, "main");
    assert_limit(report(), "debug_info_unreadable");
}

Test(finding, compressed_sections_are_read_or_a_limit_says_why_not) {
    build_and_run("cc -O2 -g game.c -o game; cp game whole");
    for (const char *const *way = LIST("zlib", "zlib-gnu", "zstd"); *way; way++) {
        needs_hardware(
            !run("objcopy", text("--compress-debug-sections=%s", *way), "whole", "game").status,
            "a binutils that writes zstd");
        assert_cache_is_named(report());
    }
    script("at=$(readelf -SW game | sed -n 's/.* .debug_info *PROGBITS *[0-9a-f]* \\([0-9a-f]*\\) "
           ".*C.*/\\1/p')\n"
           "printf junk | dd of=game bs=1 seek=$((0x$at + 24)) conv=notrunc");
    assert_site_is(report(), CACHE_BYTES, "load_world");
    assert_limit(report(), "debug_info_unreadable");
}

Test(finding, what_dwz_shares_is_read_only_from_its_own_build) {
    needs_program("dwz");
    build_and_run("cc -O2 -g game.c -o game; cp game twin; dwz -m shared.dwz game twin");
    assert_cache_is_named(report());
    script("sed s/fill_cache/never_runs/ game.c >other.c; cc -O2 -g other.c -o one; cp one two\n"
           "rm shared.dwz; dwz -m shared.dwz one two");
    assert_contains(site_holding(report(), CACHE_BYTES), "load_world");
    assert_limit(report(), "debug_info_unreadable");
}

Test(finding, a_source_path_opens_from_another_folder) {
    build_and_run("mkdir src build; mv game.c src; cd build; cc -O2 -g ../src/game.c -o ../game");
    script("rmdir build");
    assert_string(row(report(), "sites", "fill_cache"), "file", text("%s/src/game.c", scratch()));
}

Test(finding, a_file_with_no_section_headers_still_has_its_exports) {
    build_and_run("cc -O2 -rdynamic -Dstatic= -fgnu89-inline game.c -o game\n"
                  "printf '\\0\\0\\0\\0' | dd of=game bs=1 seek=60 conv=notrunc");
    assert_site_is(report(), CACHE_BYTES, "load_world");
}
