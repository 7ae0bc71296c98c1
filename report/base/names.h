/* Names are kept once each, so two are equal when their pointers are, across traces too. They last
 * until names_forget. Not for several threads. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

const char *name_of(const char *text) __attribute__((returns_nonnull));
const char *name_printf(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull));
/* A copy of an object, which lasts as names do. Objects with one key share the first one's copy. */
const void *name_object(uint64_t key, const void *object, size_t size);
void names_forget(void);
/* Has names_forget call this first, for the one cache that holds names. */
void names_on_forget(void (*forget)(void));

/* Text for the caller to free. libiberty's xvasprintf misreads the arguments after a `%zu`. */
char *text_vprintf(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
