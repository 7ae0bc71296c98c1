/* Applying the tables of hooks.h. No malloc. */
#pragma once

#include "preload/cpu/cpu.h"

#include <link.h>

/* On the cold stack: hooks the libraries among this module and those after it. */
void builtin_attach(const struct link_map *first_new);

/* On the cold stack, after the loader has removed modules. */
void builtin_detach_gone(void);

/* For a detach. The gates go on working, for a program that has kept the address of one. */
void builtin_withdraw(void);

/* False if there is to be no builtin_after. */
bool builtin_before(struct trampoline_frame *frame);
void builtin_after(struct trampoline_frame *frame, bool returned);
