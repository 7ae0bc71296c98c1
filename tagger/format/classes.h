/* The classes of hostcall. Their numbers are in ledgers, so the table only grows at its end. */
#pragma once

#include <stdbool.h>

enum class_trait {
    TRAIT_CHOSEN = 1,     /* a rule or heaptag_enter named it, so it is timed as a scope is */
    TRAIT_DESCRIPTOR = 2, /* one function is of this class or another, by its file descriptor */
    TRAIT_IDLE = 4,       /* it waits for work to arrive, so its time is no cost */
    TRAIT_CLIENT = 8,     /* it is an operation of a database or cache client */
    TRAIT_OWN_LIST = 16,  /* a record lists it apart from the other hostcalls */
};

/* CLASS(NAME, name in traces, traits). NONE is for what is not a hostcall. */
#define HOSTCALL_CLASSES(CLASS)                                  \
    CLASS(NONE, "", TRAIT_CHOSEN)                                \
    CLASS(OTHER, "other", TRAIT_CHOSEN)                          \
    CLASS(FILE, "file", TRAIT_DESCRIPTOR)                        \
    CLASS(SOCKET, "socket", TRAIT_DESCRIPTOR)                    \
    CLASS(WAIT, "wait", TRAIT_IDLE)                              \
    CLASS(SLEEP, "sleep", 0)                                     \
    CLASS(LOOKUP, "lookup", 0)                                   \
    CLASS(PROCESS, "process", 0)                                 \
    CLASS(MODULE, "module", TRAIT_OWN_LIST)                      \
    CLASS(MYSQL, "mysql", TRAIT_CLIENT | TRAIT_OWN_LIST)         \
    CLASS(MEMCACHED, "memcached", TRAIT_CLIENT | TRAIT_OWN_LIST) \
    CLASS(SQLITE, "sqlite", TRAIT_CLIENT | TRAIT_OWN_LIST)       \
    CLASS(POSTGRES, "postgres", TRAIT_CLIENT | TRAIT_OWN_LIST)   \
    CLASS(REDIS, "redis", TRAIT_CLIENT | TRAIT_OWN_LIST)         \
    CLASS(PEER, "peer", 0)                                       \
    CLASS(LOCK, "lock", 0)

#define CLASS_ID(id, name, traits) CLASS_##id,
enum hostcall_class { HOSTCALL_CLASSES(CLASS_ID) CLASS_COUNT };

extern const char *const hostcall_class_names[CLASS_COUNT];

/* The compiler folds the table into one constant. CLASS_COUNT has no trait. */
static inline bool class_has(unsigned class, enum class_trait trait) {
#define CLASS_BIT(id, name, traits) | (unsigned)(((traits)&trait) != 0) << CLASS_##id
    return (0U HOSTCALL_CLASSES(CLASS_BIT)) >> class & 1;
}

_Static_assert(CLASS_COUNT < 32, "class_has keeps a bit for each class");
