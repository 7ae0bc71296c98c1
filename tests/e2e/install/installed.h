/* A copy of heaptag that is installed in the test's scratch folder. */
#pragma once

#include "tests/support/harness.h"

/* The absolute path of "bin/heaptag", or of another file under the prefix. */
const char *installed(const char *relative);
