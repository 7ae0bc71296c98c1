/* make install, uninstall, deb and dist. Everything lands in the scratch folder. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/install/installed.h"

enum { BUILD_SECONDS = 400 };

#define run_make(...)                                                                        \
    run_with(.argv = LIST(needs_program("make"), "-s", "-C", project_path(""), __VA_ARGS__), \
             .seconds = BUILD_SECONDS)

static const char *shell(const char *script, const char *argument) {
    struct outcome outcome = run("sh", "-ec", script, "sh", argument);
    assert_succeeded(outcome);
    return outcome.out;
}

/* Where the tests run as root, this becomes nobody. */
static const char *shell_as_a_user(const char *script, const char *argument) {
    if (geteuid() != 0) return shell(script, argument);
    struct outcome outcome = run(needs_program("setpriv"), "--reuid=65534", "--regid=65534",
                                 "--clear-groups", "sh", "-ec", script, "sh", argument);
    assert_succeeded(outcome);
    return outcome.out;
}

static void needs_chart_libraries(void) {
    needs(file_exists(project_path("build/page/libraries")), "the chart libraries: make page");
}

static void assert_does_the_main_job(const char *prefix) {
    cr_assert(mkdir("my work", 0777) == 0 && chmod("my work", 0777) == 0);
    assert_succeeded(run("install", "-m", "755", fixture("heap/counting"), "my work"));
    json_t *report = parse_json(
        shell_as_a_user("[ \"$(id -u)\" != 0 ]; PATH=$1/bin:$PATH; cd 'my work'\n"
                        "heaptag run --rule 'span main' -- ./counting peak >output 2>summary\n"
                        "heaptag report heaptag.out --html page.html >/dev/null\n"
                        "heaptag report heaptag.out --json",
                        prefix));
    assert_number(member(report, "heap"), "peak_bytes", 50 << 20);
    assert_number(row(report, "entries", "main"), "count", 1);
    assert_contains(read_file("my work/summary"), "50.0 MB");
    assert_contains(read_file("my work/page.html"), "uPlot");
    cr_assert_str_eq(run(text("%s/bin/heaptag", prefix), "--version").out,
                     text("heaptag %s", run(project_path("tools/install/version.sh")).out));
}

/* One build serves both: the repository that is cloned holds just what the tarball does. */
Test(install, a_clone_of_the_tarball_builds_offline_and_works_once_its_source_is_gone) {
    needs_program("git");
    needs_chart_libraries();
    assert_succeeded(run_make("dist", text("PACKAGE_DIR=%s", scratch())));
    shell("mkdir origin; tar -C origin --strip-components=1 -xf \"$1\"; cd origin\n"
          "unset $(git rev-parse --local-env-vars)\n"
          "export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1\n"
          "git init -q; git add .; git add -f report/page/libraries\n"
          "git -c user.name=test -c user.email= commit -qm test\n"
          "git clone -q \"file://$PWD\" '../the source'",
          only_path("heaptag-*.tar.gz"));

    /* npm is cut off even where the kernel grants no network namespace. */
    const char *build = "offline='unshare -rn'; $offline true || offline=''; umask 077\n"
                        "$offline make -s -C 'the source' -j\"$(nproc)\" CFLAGS=-O0 \\\n"
                        "    install PREFIX=\"$PWD/first\" DESTDIR=";
    assert_succeeded(run_with(.argv = LIST("sh", "-ec", build),
                              .settings = LIST("npm_config_offline=true",
                                               text("npm_config_cache=%s/npm", scratch())),
                              .seconds = BUILD_SECONDS));
    shell("rm -rf origin 'the source'; mv first \"$1\"", "moved");
    assert_does_the_main_job(text("%s/moved", scratch()));
}

/* Each library that the loader opens for heaptag's own files, whether linked or by dlopen. */
static void assert_depends_on_what_it_loads(const char *package, const char *prefix) {
    const char *depends = shell("dpkg-deb --field \"$1\" Depends | tr -d '\\n'", package);
    assert_succeeded(
        run(needs_program("dpkg-checkbuilddeps"), "-I", "-d", depends,
            write_file("control", "Source: none\n\nPackage: none\nArchitecture: all\n")));
    const char *owners = shell(
        "HEAPTAG_CHECK_STACKS=1 LD_DEBUG=files \"$1/bin/heaptag\" run --rule 'span main' -- ls "
        "2>&1 |\n"
        "sed -n 's/.*file=\\(lib[^ ]*\\) .* by .*heaptag\\(\\.so\\)\\? .*/*-linux-gnu\\/\\1/p' |\n"
        "sort -u | xargs dpkg-query -S | cut -d: -f1",
        prefix);
    assert_contains(owners, "libunwind");
    assert_contains(owners, "libzydis");
    each_line (owner, owners)
        cr_assert(contains(text(" %s,", depends), text(" %s ", owner)) ||
                      contains(text(" %s,", depends), text(" %s,", owner)),
                  "no %s in %s", owner, depends);
}

Test(install, the_debian_package_works_and_depends_on_what_it_loads) {
    needs_program("dpkg-shlibdeps");
    needs_chart_libraries();
    assert_succeeded(run_make("deb", text("PACKAGE_DIR=%s", scratch())));
    const char *package = only_path("heaptag_*.deb");
    cr_assert_str_empty(shell("dpkg-deb --contents \"$1\" | awk '$2 != \"root/root\"'", package));
    shell("dpkg-deb --raw-extract \"$1\" root; cd root; md5sum --quiet --check DEBIAN/md5sums",
          package);
    cr_assert(file_exists("root/usr/share/zsh/vendor-completions/_heaptag"));
    assert_does_the_main_job(text("%s/root/usr", scratch()));
    assert_depends_on_what_it_loads(package, text("%s/root/usr", scratch()));
}

Test(install, uninstall_removes_what_install_put_and_nothing_else) {
    static const char *const files[] = {"bin/heaptag",
                                        "lib/heaptag/libheaptag.so",
                                        "include/heaptag.h",
                                        "share/pkgconfig/heaptag.pc",
                                        "share/man/man1/heaptag.1",
                                        "share/bash-completion/completions/heaptag",
                                        "share/zsh/site-functions/_heaptag",
                                        "share/heaptag/rules/redis.rules",
                                        "share/heaptag/rules/nginx.rules",
                                        "share/heaptag/rules/sqlite.rules",
                                        "share/heaptag/rules/python.rules",
                                        "share/doc/heaptag/licences/libunwind.txt",
                                        "share/doc/heaptag/licences/libzydis.txt",
                                        "share/doc/heaptag/docs/trace.schema.json"};
    const char *stage = text("DESTDIR=%s/a stage", scratch());
    assert_succeeded(run_make("install", stage, "PREFIX=/opt/my tools"));
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        cr_assert(file_exists(text("a stage/opt/my tools/%s", files[i])), "no %s", files[i]);
    assert_contains(read_file("a stage/opt/my tools/share/pkgconfig/heaptag.pc"),
                    "prefix=/opt/my\\ tools\n");

    write_file("a stage/opt/my tools/share/heaptag/rules/mine.rules", "");
    assert_succeeded(run_make("uninstall", stage, "PREFIX=/opt/my tools"));
    cr_assert_str_eq(shell("find \"$1\" ! -type d", "a stage"),
                     "a stage/opt/my tools/share/heaptag/rules/mine.rules\n");
    cr_assert_not(file_exists("a stage/opt/my tools/lib/heaptag"));
}

Test(install, a_relative_prefix_is_refused) {
    struct outcome outcome =
        run_with(.argv = LIST(project_path("tools/install/install.sh"), "install"),
                 .settings = LIST("PREFIX=here", text("DESTDIR=%s/", scratch())));
    assert_status(outcome, 2);
    assert_contains(outcome.err, "absolute path");
}

Test(install, a_program_built_by_pkg_config_tags_its_memory) {
    needs_program("pkg-config");
    write_file("main.c", "#include <heaptag.h>\n#include <stdlib.h>\n"
                         "int main(void) { heaptag_push(\"image\"); return !malloc(4321); }\n");
    shell(
        "export PKG_CONFIG_PATH=$1; cc -fno-builtin main.c $(pkg-config --cflags --libs heaptag)\n"
        "./a.out; LD_PRELOAD=$(pkg-config --variable=preload heaptag) ./a.out",
        installed("share/pkgconfig"));
    assert_tag_holds(last_snapshot(load_only_trace()), "image", 1, 4321);
}
