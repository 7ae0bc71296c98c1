/* Making and changing machine code. No page is ever writable and executable at once. No malloc.
 * Call on the cold stack, where signals are blocked. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Zeroed, writable pages within STUB_REACH of an address; or NULL. Free them with os_unmap. */
void *code_map_near(uintptr_t address, size_t size);

/* Makes such pages executable. False where the process may not; then change no code either. */
bool code_seal(void *start, size_t size);

/* It writes each byte `shift` past its true address. The segment may be libc's, and unable to run,
 * so it must call nothing outside heaptag. */
typedef void code_editor(void *context, uintptr_t shift);

/* Has a loaded segment changed. False if it stays as it was. */
bool code_edit(const struct link_map *module, const Elf64_Phdr *segment, code_editor *edit,
               void *context);

/* The loaded segment of code around an address, or NULL. */
const Elf64_Phdr *code_segment(const struct link_map *module, uintptr_t address);

/* Whether some other thread may be running a module's code as it is first seen. A changed copy of a
 * segment then takes its place in one step. */
extern bool code_may_be_running;
