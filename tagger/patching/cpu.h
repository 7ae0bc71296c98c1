/* Reading and writing the processor's machine code. Another processor is a folder beside x86_64/
 * that defines the same names, and a branch here. */
#pragma once

#if defined(__x86_64__)
#include "tagger/patching/x86_64/inspect.h"
#include "tagger/patching/x86_64/stub.h"
#endif
