#include "tests/e2e/names/names.h"

#include <stdlib.h>
#include <string.h>

const char *script(const char *commands) {
    struct outcome outcome =
        run_with(.argv = LIST("sh", "-ec", commands),
                 .settings = LIST(text("PATH=%s:%s", project_path("build"), getenv("PATH"))));
    assert_succeeded(outcome);
    return outcome.out;
}

void write_game(void) {
    write_file(
        "game.c",
        "#include <stdio.h>\n"
        "#include <stdlib.h>\n"
        "#define FRAME __attribute__((noipa)) static\n"
        "void *volatile kept;\n"
        "static inline void fill_cache(void) { kept = malloc(70001); }\n"
        "FRAME void load_world(void) { fill_cache(); }\n"
        "FRAME void load_more(void) { kept = malloc(30001); }\n"
        "int main(int count, char **words) {\n"
        "    load_world();\n"
        "    if (count == 1) return 0;\n"
        "    FILE *input = fopen(words[1], \"r+\");\n"
        "    for (puts(\"ready\"); !fflush(stdout) && fgetc(input) == '\\n'; puts(\"more\"))\n"
        "        load_more();\n"
        "}\n");
}

void run_unsealed(const char *program) {
    script("rm -rf heaptag.out");
    assert_succeeded(run_preloaded(program));
}

const char *site_holding(json_t *report, json_int_t bytes) {
    const char *found = NULL;
    size_t index;
    json_t *site;
    json_array_foreach(member(report, "sites"), index, site) {
        if (number_at(site, "live_bytes") != bytes) continue;
        cr_assert_null(found, "two sites hold %lld bytes", bytes);
        found = string_at(site, "function");
        if (json_object_get(site, "file"))
            found = text("%s %s:%lld", found, basename(string_at(site, "file")),
                         number_at(site, "line"));
    }
    cr_assert_not_null(found, "no site holds %lld bytes: %s", bytes,
                       shown_json(member(report, "sites")));
    return found;
}
