/* Linked into the portable tool alone, with --wrap=newterm. Its own ncurses knows neither where
 * this system keeps descriptions of terminals nor where the tarball was unpacked. The search path
 * is set only when a screen opens, so that no profiled program inherits it. */
#include <curses.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

#include "report/base/names.h"

SCREEN *real_newterm(const char *type, FILE *output, FILE *input) __asm__("__real_newterm");
SCREEN *portable_newterm(const char *type, FILE *output, FILE *input) __asm__("__wrap_newterm");

SCREEN *portable_newterm(const char *type, FILE *output, FILE *input) {
    const char *chosen = getenv("TERMINFO_DIRS");
    const char *folders =
        name_printf("%s:/etc/terminfo:/lib/terminfo:/usr/share/terminfo", chosen ? chosen : "");
    char tool[PATH_MAX];
    if (realpath("/proc/self/exe", tool))
        folders = name_printf("%s:%s/../share/heaptag/terminfo", folders, dirname(tool));
    setenv("TERMINFO_DIRS", folders, true);
    return real_newterm(type, output, input);
}
