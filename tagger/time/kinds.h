/* The kinds of entry, the classes of hostcall and the units of cost. The numbers are in ledgers, so
 * each list only grows at its end. */
#pragma once

enum entry_kind {
    ENTRY_NONE,
    ENTRY_ENDPOINT,
    ENTRY_SPAN,
    ENTRY_TIMER,
    ENTRY_HOSTCALL,
    ENTRY_PHASE,
    ENTRY_CHECKPOINT,
    ENTRY_LABEL, /* only a name: a request's, a module's, or a checkpoint's scope */
    ENTRY_KINDS,
};

enum hostcall_class {
    CLASS_NONE,  /* not a hostcall */
    CLASS_OTHER, /* named by a rule or by heaptag_enter */
    CLASS_FILE,
    CLASS_SOCKET,
    CLASS_WAIT, /* for work to arrive: polling and accept */
    CLASS_SLEEP,
    CLASS_LOOKUP,
    CLASS_PROCESS,
    CLASS_MODULE,
    CLASS_MYSQL, /* this and all after it are clients */
    CLASS_MEMCACHED,
    CLASS_SQLITE,
    CLASS_POSTGRES,
    CLASS_REDIS,
    CLASS_COUNT,
};

/* Where a request's database connection came from. */
enum connection_source { SOURCE_NONE, SOURCE_NEW, SOURCE_WORKER, SOURCE_REQUEST, SOURCE_COUNT };

enum cost_unit { COST_WALL, COST_CPU, COST_INSTRUCTIONS, COST_UNITS };

/* As traces spell them. The last ends with NULL. */
extern const char *const entry_kind_names[ENTRY_KINDS];
extern const char *const hostcall_class_names[CLASS_COUNT];
extern const char *const connection_source_names[SOURCE_COUNT];
extern const char *const cost_unit_names[COST_UNITS + 1];
