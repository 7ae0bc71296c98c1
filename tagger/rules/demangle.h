/* Symbols as their authors wrote them, for C++, Rust, D and Ada. The process and the command both
 * come here, so a rule matches what a report prints. One thread at a time may call it, with 384 KiB
 * of stack; a symbol that could need more gets a stack of its own. Inside the program it calls no
 * malloc, because the Makefile binds libiberty's allocations to the three functions at the end. */
#pragma once

#include "tagger/base/text.h"

/* Substitutions let a short symbol stand for an enormous name, which is then left mangled. */
enum { DEMANGLED_MAX = 1 << 20 };

enum name_form {
    FORM_BRIEF,   /* shop::add<int> */
    FORM_PRINTED, /* shop::add<int>(int) */
    FORM_WHOLE,   /* void shop::add<int>(int) */
    FORM_ADA,     /* shop.add for shop__add, which only its module can tell from a name in C */
};

/* Appends the name. False, with nothing appended, if the symbol is not mangled. */
bool demangle(struct text *text, const char *symbol, enum name_form form);

bool symbol_is_rust(const char *symbol);

/* Its length without a version, and without the suffixes that compilers give to copies and parts of
 * a function: ".isra.0", ".cold", ".llvm.123". */
size_t symbol_bare_length(const char *symbol);

void *demangler_malloc(size_t size);
void *demangler_realloc(void *block, size_t size);
void demangler_free(void *block);
