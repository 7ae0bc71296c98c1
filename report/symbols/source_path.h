/* The paths of source files. */
#pragma once

#include <stdbool.h>

/* A path that opens from any folder, for a file as a compiler that ran in `folder` named it.
 * `folder` may be NULL. A name (base/names.h). */
const char *source_path(const char *folder, const char *file);

/* Whether the file is of a language's standard library. */
bool source_is_standard(const char *file);
