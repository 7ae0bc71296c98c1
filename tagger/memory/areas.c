#include "tagger/memory/areas.h"

#include "tagger/base/os.h"

#include <limits.h>
#include <string.h>

uint64_t proc_take_number(const char **at, unsigned base) {
    uint64_t number = 0;
    for (; (**at >= '0' && **at <= '9') || (**at >= 'a' && **at <= 'f'); ++*at)
        number = number * base + (uint64_t)(**at <= '9' ? **at - '0' : **at - 'a' + 10);
    if (**at) ++*at;
    return number;
}

/* "start-end rwxp offset major:minor inode   name" */
static struct area parse_area(const char *at) {
    struct area area = {.start = proc_take_number(&at, 16)};
    area.end = proc_take_number(&at, 16);
    area.closed = strncmp(at, "---", 3) == 0;
    area.writable = strncmp(at, "rw", 2) == 0;
    area.executable = memchr(at, 'x', strnlen(at, strlen("rwxp"))) != NULL;
    area.shared = memchr(at, 's', strnlen(at, strlen("rwxp"))) != NULL;
    at += strnlen(at, strlen("rwxp "));
    area.offset = proc_take_number(&at, 16);
    for (int skipped = 0; skipped < 2; skipped++) proc_take_number(&at, 16);
    area.inode = proc_take_number(&at, 10);
    area.name = at + strspn(at, " ");
    return area;
}

enum listing areas_each(int maps, unsigned most, area_visitor *visit, void *context) {
    char text[3 * PATH_MAX];
    size_t kept = 0;
    long offset = 0;
    for (unsigned areas = 0; areas < most;) {
        long got = OS_CALL(SYS_pread64, maps, text + kept, sizeof text - kept, offset);
        if (got <= 0) return got == 0 && areas ? LISTING_WHOLE : LISTING_UNREAD;
        offset += got;
        char *line = text;
        char *end = text + kept + got;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); areas++) {
            *newline = '\0';
            visit(context, parse_area(line));
            line = newline + 1;
        }
        kept = (size_t)(end - line);
        memmove(text, line, kept);
    }
    return LISTING_CUT;
}
