/* describe heaptag.1|heaptag.bash|heaptag.zsh|PAGE.md */
#include "tools/install/describe.h"

#include <stdio.h>
#include <string.h>

#include "report/base/array.h"

static int finish(void) {
    return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*describe)(void);
    } files[] = {{"heaptag.1", describe_manual},
                 {"heaptag.bash", describe_for_bash},
                 {"heaptag.zsh", describe_for_zsh}};
    for (size_t i = 0; argc == 2 && i < COUNT_OF(files); i++) {
        if (strcmp(argv[1], files[i].name) != 0) continue;
        files[i].describe();
        return finish();
    }
    struct failure failure;
    if (argc == 2 && strstr(argv[1], ".md")) {
        if (describe_page(argv[1], &failure)) return finish();
        fprintf(stderr, "describe: %s\n", failure.text);
        return EXIT_FAILURE;
    }
    fputs("Usage: describe heaptag.1|heaptag.bash|heaptag.zsh|PAGE.md\n", stderr);
    return EXIT_USAGE;
}
