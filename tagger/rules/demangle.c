#include "tagger/rules/demangle.h"

#include "tagger/base/os.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

/* What libiberty itself takes to be safe on an ordinary stack. */
enum { SHORT_SYMBOL_MAX = 1024, SMALL_TABLE_BYTES = 64 << 10 };

struct job {
    struct text *text;
    const char *symbol;
    enum name_form form;
    bool done;
};

/* Memory: handed out in order, and taken back all at once by the next job. */

struct block_header {
    _Alignas(16) size_t size;
};

static struct region memory = {.capacity = 64 * (size_t)DEMANGLED_MAX};
static size_t memory_used;
static void *out_of_memory[5];

void *demangler_malloc(size_t size) {
    size_t step = sizeof(struct block_header);
    size_t end = memory_used + (size + 2 * step - 1) / step * step;
    /* libiberty does not look at the result. */
    if (size > memory.capacity || !region_reach(&memory, end)) __builtin_longjmp(out_of_memory, 1);
    struct block_header *header = (struct block_header *)(memory.start + memory_used);
    header->size = size;
    memory_used = end;
    return header + 1;
}

void *demangler_realloc(void *block, size_t size) {
    void *moved = demangler_malloc(size);
    size_t old = block ? ((struct block_header *)block)[-1].size : 0;
    return old ? memcpy(moved, block, old < size ? old : size) : moved;
}

/* Only the command's libiberty takes anything from malloc. */
void demangler_free(void *block __attribute__((unused))) {}

/* The schemes */

static bool has_prefix(const char *symbol, const char *prefix) {
    return strncmp(symbol, prefix, strlen(prefix)) == 0;
}

bool symbol_is_rust(const char *symbol) {
    if (has_prefix(symbol, "_R")) return symbol[2] >= 'A' && symbol[2] <= 'Z';
    for (const char *at = symbol; has_prefix(symbol, "_ZN") && (at = strstr(at + 1, "17h"));)
        if (strspn(at + 3, "0123456789abcdef") == 16 && at[3 + 16] == 'E') return true;
    return false;
}

static void take_piece(const char *bytes, size_t length, void *text) {
    text_bytes(text, bytes, length);
}

/* D always prints the parameters, as the last thing in brackets. */
static size_t length_before_parameters(const char *name) {
    const char *at = strrchr(name, ')');
    for (int depth = 1; at && at > name && depth;) {
        at--;
        depth += (*at == ')') - (*at == '(');
    }
    return at && at > name ? (size_t)(at - name) : strlen(name);
}

static bool take_whole(struct job *job, char *name, bool good) {
    if (good)
        text_bytes(job->text, name,
                   job->form == FORM_BRIEF ? length_before_parameters(name) : strlen(name));
    if ((uintptr_t)name - (uintptr_t)memory.start >= memory_used) free(name);
    return good;
}

static bool try_schemes(struct job *job) {
    static const int options[] = {[FORM_BRIEF] = DMGL_ANSI,
                                  [FORM_PRINTED] = DMGL_ANSI | DMGL_PARAMS | DMGL_RET_DROP,
                                  [FORM_WHOLE] = DMGL_ANSI | DMGL_PARAMS};
    const char *symbol = job->symbol;
    if (job->form == FORM_ADA) {
        char *name = ada_demangle(symbol, 0);
        return take_whole(job, name, *name != '<');
    }
    if (has_prefix(symbol, "_D")) {
        char *name = dlang_demangle(symbol, 0);
        return name && take_whole(job, name, true);
    }
    if (symbol_is_rust(symbol)) {
        size_t before = job->text->length;
        if (rust_demangle_callback(symbol, 0, take_piece, job->text)) return true;
        job->text->length = before;
    }
    return cplus_demangle_v3_callback(symbol, options[job->form] | DMGL_NO_RECURSE_LIMIT,
                                      take_piece, job->text);
}

static void work(void *job) {
    memory_used = 0;
    if (!__builtin_setjmp(out_of_memory)) ((struct job *)job)->done = try_schemes(job);
}

/* The C++ printer keeps, on the stack, a table of each template (I) by each reference (R, O). */
static size_t table_bytes(const char *symbol) {
    size_t templates = 0;
    size_t references = 0;
    for (; *symbol; symbol++) {
        templates += *symbol == 'I';
        references += *symbol == 'R' || *symbol == 'O';
    }
    return 64 * templates * references;
}

static void work_with_room(struct job *job) {
    size_t length = strlen(job->symbol);
    size_t table = table_bytes(job->symbol);
    if (length <= SHORT_SYMBOL_MAX && table <= SMALL_TABLE_BYTES) {
        work(job);
        return;
    }
    /* Parsing may recurse once for each byte. */
    size_t size = whole_pages((1 << 20) + 512 * length + table);
    char *stack = length < DEMANGLED_MAX ? os_map(size) : NULL;
    if (!stack) return;
    cpu_call_on_stack(job, work, stack + size);
    os_unmap(stack, size);
}

static bool may_be_mangled(const char *symbol, enum name_form form) {
    if (form == FORM_ADA)
        return has_prefix(symbol, "_ada_") || (*symbol != '_' && strstr(symbol, "__"));
    return *symbol == '_' && symbol[1] && strchr("ZRDG", symbol[1]);
}

bool demangle(struct text *text, const char *symbol, enum name_form form) {
    if (!may_be_mangled(symbol, form)) return false;
    struct job job = {text, symbol, form, false};
    size_t before = text->length;
    text->cut = false;
    work_with_room(&job);
    if (job.done && !text->cut && text->length - before <= DEMANGLED_MAX) return true;
    text->length = before;
    if (text->start) text->start[before] = '\0';
    return false;
}

/* Suffixes */

static bool is_suffix_word(const char *word, size_t length, bool numbered) {
    static const char *const plain[] = {"cold", "localalias", "argelim", "argprom", "cfi", NULL};
    static const char *const counted[] = {"part",  "isra",       "constprop", "lto_priv",
                                          "cold",  "llvm",       "__uniq",    "specialized",
                                          "clone", "localalias", NULL};
    for (const char *const *known = numbered ? counted : plain; *known; known++)
        if (strlen(*known) == length && memcmp(*known, word, length) == 0) return true;
    return false;
}

/* Where the last suffix starts, or `end`. Go's names have dots of their own, as in "main.init.0",
 * so a number alone is a suffix only in Rust, or on a name with no other dot. */
static const char *last_suffix(const char *symbol, const char *end) {
    const char *dot = memrchr(symbol, '.', (size_t)(end - symbol));
    if (!dot || dot == symbol || dot + 1 == end) return end;
    size_t length = (size_t)(end - dot - 1);
    if (is_suffix_word(dot + 1, length, false)) return dot;
    if (dot[1] < '0' || dot[1] > '9' || strspn(dot + 1, "0123456789ABCDEF") != length) return end;
    const char *earlier = memrchr(symbol, '.', (size_t)(dot - symbol));
    if (!earlier) return dot;
    if (earlier > symbol && is_suffix_word(earlier + 1, (size_t)(dot - earlier - 1), true))
        return earlier;
    return symbol_is_rust(symbol) ? dot : end;
}

size_t symbol_bare_length(const char *symbol) {
    const char *end = *symbol ? strchrnul(symbol + 1, '@') : symbol;
    for (const char *suffix; (suffix = last_suffix(symbol, end)) != end;) end = suffix;
    return (size_t)(end - symbol);
}
