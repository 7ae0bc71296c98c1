/* Hooks on functions of the program: those that rules name, and tables that are built in.
 *
 * A table applies to each library that its glob matches, whenever and however that is loaded. The
 * library's exported symbols are pointed at heaptag, so import slots and dlsym lead to the hook and
 * no code is changed. Calls that the library makes to itself pass unseen. Hooks survive fork.
 *
 * Callbacks run on the program's thread and stack, with the ledger ready and the gate as it was.
 * They are not called from inside heaptag's own work, an allocator or another callback. Registers
 * and errno are kept for them. They must not call malloc. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How much of its stack arguments a function gets when `before` has it followed. */
enum { BUILTIN_ARGUMENT_BYTES = 128 };

/* One call. It lies on the stack, above the function's frames, until `after` has returned. */
struct hook_call {
    uintptr_t arguments[6]; /* the first integer and pointer arguments; good in `after` too */
    const uintptr_t *stack; /* the return address, then the arguments that had no register */
    const struct link_map *library;
    uintptr_t result;  /* in `after`, which may change it: to be cast to its true width */
    bool unwound;      /* in `after`: an exception or cancellation ended it, with no result */
    uint64_t notes[8]; /* for `before` to leave things for `after`; not cleared */
};

struct builtin_hook {
    const char *function; /* an exported name, not a glob; a library may lack it */
    uintptr_t detail;     /* the table's own */
};

struct hook_table {
    const char *library; /* a glob for the base name of its file, such as "libsqlite3.so*" */
    const struct builtin_hook *rows;
    size_t count;
    /* Asked as a matching library appears, once the rules are known. NULL means always. */
    bool (*wanted)(void);
    /* False lets the call go on by a jump: it sees its true caller, and `after` is not called. */
    bool (*before)(const struct builtin_hook *row, struct hook_call *call);
    /* Not called if longjmp leaves the function. */
    void (*after)(const struct builtin_hook *row, struct hook_call *call);
};

/* The loader's own reports, for the default namespace. They come with its lock held, after
 * heaptag's start. A dlopen of what is already loaded
 * makes none. Where they can't be had, as under a debugger, a limit says so. */
enum loader_event {
    LOADER_ADDING,   /* the first new file has been found and opened */
    LOADER_ADDED,    /* all are mapped; before glibc 2.41, none is relocated yet */
    LOADER_DELETING, /* destructors have run, or a load has failed */
    LOADER_DELETED,
};

/* For LOADER_ADDED, `first_new` and those after it by l_next are the new modules; else it is NULL.
 * It is told before they are hooked, and runs as a table's callbacks do. */
typedef void loader_listener(enum loader_event event, const struct link_map *first_new);

/* At file scope, these are all that it takes to add a table or a listener:
 *
 *     HOOK_TABLE(sqlite) = {"libsqlite3.so*", rows, sizeof rows / sizeof *rows, NULL, begin, end};
 *     LOADER_LISTENER(time_loads); */
#define HOOKS_LISTED_IN(list) __attribute__((used, retain, section(list), aligned(sizeof(void *))))
#define HOOK_TABLE(name) static const struct hook_table name HOOKS_LISTED_IN("hook_tables")
#define LOADER_LISTENER(function) \
    static loader_listener *const function##_listed HOOKS_LISTED_IN("loader_listeners") = function

/* Hooks what is loaded, and watches for more. For the start, with the gate shut. */
void hooks_open(void);
bool hooks_are_open(void);

/* On the cold stack, for a detach. False if a jump is left. */
bool hooks_close(void);

/* Whether the loader is watched, and has made no second namespace. */
bool hooks_have_one_namespace(void);

/* On the cold stack, once a forked child has its own ledger. */
void hooks_after_fork(void);

/* For a wrapper that times only some calls, so that a `hostcall` rule still hooks its function. */
#define SELDOM_TIMED __attribute__((section("seldom_timed")))
