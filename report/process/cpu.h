/* What the command knows of a traced thread's processor. Another is a folder beside x86_64/. */
#pragma once

#if defined(__x86_64__)
#include "report/process/x86_64/registers.h"
#endif
