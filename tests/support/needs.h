/* What a test needs of the machine. Lacking it, the test is skipped with the reason; when CI=true
 * it fails instead. */
#pragma once

#include <stdbool.h>

void needs(bool present, const char *what);
/* For what no installation can supply: skips, even when CI=true. */
void needs_hardware(bool present, const char *what);
void needs_root(void);

/* The absolute path of a program that is unpacked under build/packages/, or installed. */
const char *needs_program(const char *name);

/* The system's, or the version that `make test-python` names in TEST_PYTHON. */
const char *python_under_test(void);
/* The absolute path of a system library, such as "libjemalloc.so.2". */
const char *needs_library(const char *name);
