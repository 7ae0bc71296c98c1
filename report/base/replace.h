/* Writing a file so that its readers see the old content or the new, and never a part. */
#pragma once

#include <stdio.h>

#include "report/base/failure.h"

struct replacement {
    FILE *stream;
    const char *path;
    char *temporary; /* NULL for a pipe or device, which is written directly */
};

/* The new file has the mode of the one that it replaces, or else the umask's. */
bool replacement_open(struct replacement *file, const char *path, struct failure *failure);
/* Without `keep` the old file stays, and the result is false with the failure untouched. */
bool replacement_close(struct replacement *file, bool keep, struct failure *failure);
