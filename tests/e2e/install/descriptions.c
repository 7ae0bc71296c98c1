/* The man page and the completions, as man, bash and zsh read them, against `--help`. */
#include <string.h>

#include "tests/e2e/install/installed.h"

/* The first word of each row of a help's table, a line each. */
static const char *help_rows(const char *command, const char *heading) {
    return run("sh", "-c",
               "\"$0\" $1 --help | sed -n \"/^$2:/,/^\\$/s/^  \\([a-z-][a-z0-9-]*\\) .*/\\1/p\"",
               project_path("build/heaptag"), command, heading)
        .out;
}

static const char *command_names(void) {
    const char *names = help_rows("", "Commands");
    assert_contains(names, "run\nreport\n");
    return names;
}

Test(descriptions, the_man_page_is_clean_and_has_every_command_and_flag) {
    const char *mandoc = needs_program("mandoc"), *page = installed("share/man/man1/heaptag.1");
    /* It has no date, so that a build can be reproduced. */
    const char *faults =
        run("sh", "-c", "\"$0\" -Tlint -Wwarning \"$1\" 2>&1 | grep -v 'missing date'", mandoc,
            page)
            .out;
    cr_assert_str_empty(faults, "%s", faults);
    const char *shown = run("sh", "-c", "\"$0\" -Tascii \"$1\" | sed 's/.\b//g'", mandoc, page).out;
    each_line (command, command_names()) {
        const char *start = strstr(shown, text("\n   heaptag %s", command));
        cr_assert(start, "no section on %s", command);
        const char *section = text("%.*s", (int)(strstr(start, "Examples:") - start), start);
        each_line (flag, help_rows(command, "Options"))
            assert_contains(section, text("\n       %s", flag));
    }
    assert_contains(shown, "HEAPTAG_SIGNAL=SIGNAL");
}

/* The words are split as bash would; the last is the one being typed. */
static const char *bash_offers(const char *words) {
    struct outcome outcome =
        run(needs_program("bash"), "-c",
            text(". \"$0\"; COMP_WORDS=(heaptag %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                 "$(complete -p heaptag | cut -d' ' -f3); printf '%%s\\n' \"${COMPREPLY[@]}\"",
                 words),
            installed("share/bash-completion/completions/heaptag"));
    cr_assert_str_empty(outcome.err);
    return outcome.out;
}

Test(descriptions, bash_completes_every_command_and_flag) {
    each_line (command, command_names()) {
        assert_contains(bash_offers(command), text("%s\n", command));
        cr_assert_str_eq(bash_offers(text("%s --", command)),
                         text("--help\n%s", help_rows(command, "Options")));
    }
}

Test(descriptions, bash_completes_values) {
    write_file("my trace.jsonl", "");
    cr_assert_str_eq(bash_offers("report my"), "my trace.jsonl\n");
    cr_assert_str_eq(bash_offers("report --by t"), "tag\nthread\n");
    cr_assert_str_eq(bash_offers("report --at = p"), "peak\n");
    cr_assert_str_eq(bash_offers("run --stacks ''"), "full\ncaller\nsampled\n");
    cr_assert_str_eq(bash_offers("env --format ''"), "plain\nsystemd\ndockerfile\n");
    cr_assert_str_eq(bash_offers("run --out ''"), "prefix\n");
    assert_contains(bash_offers("run -- sha256s"), "sha256sum\n");
    cr_assert_str_eq(bash_offers("run -- cat my"), "my trace.jsonl\n");
    cr_assert_str_eq(bash_offers("run -- cat --ou"), "\n");
}

/* Types each line into a real zsh, then a tab, and prints what the line has become. */
static const char zsh_typist[] =
    "zmodload zsh/zpty; zpty shell zsh -fi\n"
    "zpty -w shell \"fpath=($1 \\$fpath); autoload compinit; compinit -uD\"\n"
    "zpty -w shell 'keep() { print -r -- $BUFFER >>typed; BUFFER= }; zle -N keep; bindkey -e ^G "
    "keep'\n"
    "zpty -w shell 'print REA${:-DY}'; zpty -r shell output '*READY*2004h*'\n"
    "while read -r line; do\n"
    "    zpty -wn shell \"$line\"$'\\t\\a'; (( ++count ))\n"
    "    until [[ -e typed && $(wc -l <typed) == $count ]]; do zpty -rt shell output; sleep 0.01; "
    "done\n"
    "done; zpty -d shell; cat typed";

Test(descriptions, zsh_completes_commands_flags_and_values) {
    write_file("my trace.jsonl", "");
    const char *typed = "heaptag snaps\nheaptag report --by thr\nheaptag report --at=p\n"
                        "heaptag report my\nheaptag run --quiet -- sha256s\n";
    const char *wanted =
        "heaptag snapshot \nheaptag report --by thread \nheaptag report --at=peak \n"
        "heaptag report my\\ trace.jsonl \nheaptag run --quiet -- sha256sum \n";
    /* The last flag of each, which zsh reaches only if it has understood all the others. */
    each_line (command, command_names()) {
        typed = text("%sheaptag %s --hel\n", typed, command);
        wanted = text("%sheaptag %s --help \n", wanted, command);
    }
    struct outcome outcome =
        run_with(.argv = LIST(needs_program("zsh"), "-fc", zsh_typist, "zsh",
                              installed("share/zsh/site-functions")),
                 .input = typed, .settings = LIST("TERM=xterm", "PATH=/usr/bin:/bin"));
    cr_assert_str_eq(outcome.out, wanted, "zsh made\n%s%s", outcome.out, outcome.err);
}
