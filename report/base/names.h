/* Names are kept once each, so two are equal when their pointers are, across traces too. They last
 * until names_forget. Not for several threads. */
#pragma once

const char *name_of(const char *text) __attribute__((returns_nonnull));
const char *name_printf(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull));
void names_forget(void);
