/* Telling one build of an ELF file from another. No malloc and no lock; safe on damaged bytes. */
#pragma once

#include "tagger/elf/image.h"

/* Empty if it has none. */
struct span image_build_id(const struct image *image);
bool image_has_build_id(const struct image *image, struct span build_id);

/* Stands in for a build ID: a hash of a file of up to 1 MB; of a larger one, a hash of its two
 * ends, its size and the second when it was modified. Never 0, and exact as a JSON number. Traces
 * hold it, so the way that it is made never changes. */
uint64_t image_fingerprint(const struct image *image, int64_t modified_s);

/* The CRC-32 by which .gnu_debuglink knows a debug file. Needs 1 KB of stack. */
uint32_t image_checksum(const struct image *image);
