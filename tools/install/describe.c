/* describe heaptag.1|heaptag.bash|heaptag.zsh|codes.md */
#include "tools/install/describe.h"

#include <stdio.h>
#include <string.h>

#include "report/base/array.h"

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*describe)(void);
    } files[] = {{"heaptag.1", describe_manual},
                 {"heaptag.bash", describe_for_bash},
                 {"heaptag.zsh", describe_for_zsh},
                 {"codes.md", describe_codes}};
    for (size_t i = 0; argc == 2 && i < COUNT_OF(files); i++) {
        if (strcmp(argv[1], files[i].name) != 0) continue;
        files[i].describe();
        return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    fputs("Usage: describe heaptag.1|heaptag.bash|heaptag.zsh|codes.md\n", stderr);
    return EXIT_USAGE;
}
