#include "report/query/helpers.h"

#include <string.h>

#include "report/symbols/source_path.h"
#include "tagger/rules/demangle.h"

/* Functions that allocate only on their caller's behalf. Those in libc and the C++ runtime, such as
 * strdup, need no rule unless a program has its own copy. */
const char built_in_wrappers[] =
    "wrapper \"operator new*\"\n wrapper malloc\n wrapper calloc\n wrapper realloc\n"
    "wrapper reallocarray\n wrapper strdup\n wrapper strndup\n"
    /* An allocator's own, where one calls another */
    "wrapper mi_*new*\n wrapper mi_*dup*\n wrapper tc_new*\n"
    /* gnulib, libiberty, git and the many that copy them */
    "wrapper x[mc]alloc\n wrapper x[inz]malloc\n wrapper xzalloc\n wrapper xmallocz\n"
    "wrapper xrealloc*\n wrapper x2*realloc\n wrapper xstrdup\n wrapper xstrndup\n"
    "wrapper xmemdup*\n"
    /* redis */
    "wrapper z[mc]alloc*\n wrapper zrealloc*\n wrapper ztry*alloc*\n wrapper zstrdup\n"
    /* SQLite */
    "wrapper sqlite3*Malloc*\n wrapper sqlite3*Realloc*\n wrapper sqlite3_malloc*\n"
    "wrapper sqlite3_realloc*\n wrapper sqlite3DbStr*Dup\n wrapper dbMallocRawFinish\n"
    "wrapper dbReallocFinish\n wrapper mallocWithAlarm\n"
    /* CPython */
    "wrapper PyMem_*alloc\n wrapper _PyMem_*alloc\n wrapper PyObject_*alloc\n"
    "wrapper _PyObject_*alloc\n"
    /* GLib, OpenSSL, nginx, jq, Lua and Rust */
    "wrapper g_malloc*\n wrapper g_realloc*\n wrapper g_try_*alloc*\n wrapper g_strdup\n"
    "wrapper CRYPTO_*alloc\n wrapper CRYPTO_*dup\n wrapper ngx_alloc\n wrapper ngx_calloc\n "
    "wrapper ngx_memalign\n"
    "wrapper jv_mem_*\n wrapper l_alloc\n wrapper luaM_*\n"
    "wrapper *__rust_*alloc*\n wrapper *__rdl_*alloc*\n wrapper *__rg_*alloc*\n"
    /* A class's own operator, and the allocators of Ada, D and cgo */
    "wrapper \"*::operator new*\"\n wrapper __gnat_malloc\n wrapper __gnat_realloc\n"
    "wrapper _d_new*\n wrapper _d_array*\n wrapper _d_alloc*\n wrapper _cgo_*_Cfunc__Cmalloc\n"
    /* PostgreSQL */
    "wrapper palloc\n wrapper palloc0\n wrapper palloc_extended\n wrapper palloc_aligned\n"
    "wrapper repalloc\n wrapper repalloc[0_]*\n wrapper pstrdup\n wrapper pnstrdup\n"
    "wrapper psprintf\n wrapper MemoryContextAlloc*\n wrapper MemoryContextStrdup\n"
    "wrapper AllocSet*\n wrapper Generation*[Aa]lloc*\n wrapper GenerationContextCreate\n"
    "wrapper SlabAlloc*\n wrapper SlabContextCreate\n wrapper BumpAlloc*\n"
    "wrapper BumpContextCreate\n wrapper DynaHashAlloc\n wrapper guc_*alloc\n wrapper guc_strdup\n"
    "wrapper pg_malloc*\n wrapper pg_realloc\n wrapper pg_strdup\n"
    /* PHP */
    "wrapper _e[mc]alloc*\n wrapper _erealloc*\n wrapper _estr*dup\n wrapper _safe_*alloc\n"
    "wrapper _fe[mc]alloc*\n wrapper _ferealloc*\n wrapper smart_str_*realloc\n"
    "wrapper __zend_*alloc\n wrapper zend_mm_*\n wrapper zend_strndup\n"
    "wrapper zend_string_*alloc\n wrapper zend_string_init\n"
    /* The JVM */
    "wrapper os::malloc\n wrapper os::realloc\n wrapper os::strdup*\n wrapper AllocateHeap\n"
    "wrapper ReallocateHeap\n wrapper Arena::grow\n wrapper Arena::A*alloc*\n"
    "wrapper Arena::internal_amalloc\n wrapper Arena::Arena\n wrapper ChunkPool::allocate*\n"
    "wrapper resource_*allocate_bytes\n wrapper ResourceArea::allocate_bytes\n"
    "wrapper GrowableArray*\n wrapper Unsafe_AllocateMemory*\n wrapper Unsafe_ReallocateMemory*\n"
    "wrapper os::*reserve_memory*\n wrapper os::*commit_memory*\n wrapper anon_mmap*\n"
    "wrapper os::*map_memory*\n wrapper ReservedSpace::*\n wrapper ReservedHeapSpace::*\n"
    "wrapper VirtualSpace::expand_by\n wrapper G1PageBasedVirtualSpace::commit*\n"
    /* Node: its own, V8's and libuv's */
    "wrapper node::Unchecked*alloc*\n wrapper node::[MC]alloc*\n wrapper node::Realloc*\n"
    "wrapper *ArrayBufferAllocator::*llocate*\n wrapper v8::ArrayBuffer::New*\n"
    "wrapper v8::internal::BackingStore::*Allocate*\n"
    "wrapper v8::internal::Heap::AllocateExternalBackingStore\n"
    "wrapper v8::internal::*ConstructBuffer\n wrapper "
    "v8::internal::Builtin_*ArrayBufferConstructor\n"
    "wrapper v8::internal::JSTypedArray::GetBuffer\n wrapper Builtins_*\n"
    "wrapper node::Buffer::*CreateUnsafeArrayBuffer\n wrapper node::Buffer::New\n"
    "wrapper v8::internal::FunctionCallbackArguments::Call*\n wrapper "
    "v8::internal::*HandleApiCall*\n"
    "wrapper v8::internal::Alloc*WithRetry\n wrapper v8::internal::AlignedAlloc*\n"
    "wrapper v8::internal::Zone::*\n wrapper v8::internal::AccountingAllocator::*\n"
    "wrapper v8::base::OS::Allocate\n wrapper v8::base::*PageAllocator::AllocatePages*\n"
    "wrapper v8::internal::AllocatePages\n wrapper uv__*alloc*\n wrapper uv__str*dup\n";

static bool starts_with_any(const char *text, const char *const *prefixes) {
    while (*prefixes && !starts_with(text, *prefixes)) prefixes++;
    return *prefixes != NULL;
}

#define STARTS_WITH_ANY(text, ...) starts_with_any(text, (const char *const[]){__VA_ARGS__, NULL})

static bool is_standard_crate(const char *path) {
    return STARTS_WITH_ANY(path, "std::", "core::", "alloc::", "hashbrown::");
}

/* In "<TYPE as TRAIT>::name", the trait; NULL in "<TYPE>::name". The type may hold others. */
static const char *trait_of(const char *method) {
    int depth = 1;
    for (const char *at = method + 1; *at && depth; at++) {
        depth += (*at == '<') - (*at == '>' && at[-1] != '-');
        if (depth == 1 && starts_with(at, " as ")) return at + strlen(" as ");
    }
    return NULL;
}

/* A standard trait's code is the program's own only if the type is; but alloc's traits are
 * implemented once for all types. */
static bool is_standard_rust(const char *function) {
    if (*function != '<') return is_standard_crate(function);
    const char *type = function + strspn(function, "<&");
    if (STARTS_WITH_ANY(type, "mut ", "dyn ")) type += strlen("mut ");
    bool own_type = type[strcspn(type, ":<>[(* ")] == ':' && !is_standard_crate(type);
    const char *trait = trait_of(function);
    if (!trait) return !own_type;
    /* Such as "<[_]>::to_vec_in::ConvertVec", which a slice's method declares. */
    return STARTS_WITH_ANY(trait, "alloc::", "<[") || (is_standard_crate(trait) && !own_type);
}

static bool is_standard_name(const struct place *place) {
    const char *function = place->function;
    /* It is in every program, but as the C library's code. */
    if (strcmp(function, "_start") == 0) return true;
    if (symbol_is_rust(place->symbol)) return is_standard_rust(function);
    if (starts_with(place->symbol, "_D")) return STARTS_WITH_ANY(function, "std.", "core.", "rt.");
    if (strcmp(place->module, "(unknown)") == 0)
        return STARTS_WITH_ANY(function, "java.", "jdk.", "sun.", "Builtin:", "StubRoutines");
    return STARTS_WITH_ANY(function, "std::", "__gnu_cxx::", "__gnu_pbds::", "__cxxabiv1::",
                           "ada.containers.", "ada.strings.", "system.pool_", "system.storage_");
}

bool place_is_standard(const struct place *place) {
    if (STARTS_WITH_ANY(place->module, "libgphobos", "libgdruntime", "libphobos2", "libdruntime",
                        "libgnat-", "libstd-"))
        return true;
    return (place->symbol && is_standard_name(place)) ||
           (place->file && source_is_standard(place->file));
}
