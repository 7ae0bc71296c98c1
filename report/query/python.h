/* Which of Python's code allocates only on its caller's behalf, and so is no site: its standard
 * library, and numpy, whose arrays belong to whoever asked for them. */
#pragma once

#include "report/symbols/symbols.h"

bool python_line_is_standard(const struct place *place);

/* Of a native module, by its path. ctypes is not: what it calls is the program's choice. */
bool python_extension_is_standard(const char *path);
