/* What holds a line of table.h to libc's prototype, at compile time. */
#pragma once

/* How many arguments a wrapper passes on: ARGUMENT_COUNT(int, int, ...) is 3. */
#define ARGUMENT_COUNT(...) NINTH_OF(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define NINTH_OF(a, b, c, d, e, f, g, h, ninth, ...) ninth

/* Whether a result of this type can be read as that enum result_kind says. */
#define READS_AS_INT(type) __builtin_types_compatible_p(type, int)
#define READS_AS_CODE READS_AS_INT
#define READS_AS_MESSAGES READS_AS_INT
#define READS_AS_LONG(type) __builtin_types_compatible_p(type, long)
#define READS_AS_BYTES READS_AS_LONG
#define READS_AS_POINTER(type) \
    (__builtin_classify_type((type)0) == __builtin_classify_type((void *)0))
#define READS_AS_ANY(type) 1

#define ASSERT_PROTOTYPE(symbol, type, parameters, result)                            \
    _Static_assert(__builtin_types_compatible_p(__typeof__(symbol), type parameters), \
                   "libc declares " #symbol " otherwise");                            \
    _Static_assert(READS_AS_##result(type), "the result of " #symbol " is not " #result);
