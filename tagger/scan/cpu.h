/* What a scan knows of the processor. Another is a folder beside x86_64/. */
#pragma once

#if defined(__x86_64__)
#include "tagger/scan/x86_64/stopped.h"
#endif
