/* Holds the table's FORTIFIED lines to libc's prototypes, which its headers give only to an
 * optimized and fortified build. There is no code here. */
#undef _FORTIFY_SOURCE
#define _FORTIFY_SOURCE 2
#ifndef __OPTIMIZE__
#define __OPTIMIZE__ 1
#endif

#include "preload/loader/libc.h"
#include "preload/wrap/hostcalls/types.h"

/* The headers keep __open_2 and its kin from clang, so there a line is also a declaration. */
#ifdef __clang__
#define DECLARE(symbol, type, parameters) type symbol parameters;
#else
#define DECLARE(symbol, type, parameters)
#endif

#define HOSTCALL(...)
#define FORTIFIED(symbol, name, type, parameters, class, result, role) \
    DECLARE(symbol, type, parameters) ASSERT_PROTOTYPE(symbol, type, parameters, result)
#include "preload/wrap/hostcalls/table.h"

#define BLOCKING(...)
#define FORTIFIED_BLOCKING FORTIFIED
#include "preload/wrap/hostcalls/blocking_table.h"
