#include "report/model/scripts.h"

#include <string.h>

#include "report/model/keys.h"
#include "report/model/rows.h"

struct text_table {
    ARRAY(const char *) names;
    struct map by_id;
};

static bool load_texts(struct text_table *texts, const struct trace *trace) {
    bool whole = true;
    array_each (line, &trace->texts) {
        json_t *parsed = json_loadb(line->text, line->length, 0, NULL);
        whole &= parsed != NULL;
        json_each (row, json_object_get(parsed, "rows")) {
            const char *text = json_string_value(json_array_get(row, 1));
            if (text)
                *array_keyed(&texts->names, &texts->by_id, (uint64_t)figure_in(row, 0)) =
                    name_of(text);
        }
        json_decref(parsed);
    }
    return whole;
}

static const char *text_at(const struct text_table *texts, int64_t id) {
    uint32_t number = map_get(&texts->by_id, (uint64_t)id);
    return number ? texts->names.rows[number - 1] : NULL;
}

static bool name_call(struct stacks *stacks, const struct text_table *texts, const int64_t *row) {
    const char *name = text_at(texts, row[1]), *file = text_at(texts, row[2]);
    if (!name || !file || (uint64_t)row[3] > INT32_MAX) return false;
    /* A process that died while it wrote may not have got to the call's own row. */
    if ((uint64_t)row[0] >= stacks->calls.count) return true;
    struct call *call = &stacks->calls.rows[row[0]];
    *call = (struct call){.module = call->module, .name = name, .file = file, .line = (int)row[3]};
    stacks->modules.rows[call->module].interprets = true;
    return true;
}

/* The part of an installed file's path that is the same in any environment; or NULL. */
static const char *installed_part(const char *file) {
    const char *packages = strstr(file, "-packages/"), *library = strstr(file, "/lib/python3");
    const char *slash = packages  ? strchr(packages, '/')
                        : library ? strchr(library + sizeof "/lib", '/')
                                  : NULL;
    return slash ? slash + 1 : NULL;
}

/* The program's own files go by their paths below the folder that holds them all, which changes
 * from one checkout to the next. */
static void shorten_files(struct stacks *stacks) {
    const char *root = NULL;
    size_t length = 0;
    array_each (call, &stacks->calls) {
        if (!call->name || *call->file != '/' || !ends_with(call->file, ".py") ||
            installed_part(call->file))
            continue;
        if (!root) length = (size_t)(lbasename(root = call->file) - call->file);
        while (strncmp(root, call->file, length) != 0 || root[length - 1] != '/') length--;
    }
    array_each (call, &stacks->calls) {
        if (!call->name) continue;
        bool is_own = root && strncmp(root, call->file, length) == 0;
        call->short_file = name_of(installed_part(call->file)
                                       ?: is_own ? call->file + length
                                                 : lbasename(call->file));
    }
}

static const struct call *call_of(const struct stacks *stacks, uint32_t node) {
    return &stacks->calls.rows[stacks->nodes.rows[node].call];
}

static bool is_pythons_own(const struct stacks *stacks, uint32_t node) {
    const struct call *call = call_of(stacks, node);
    return !call->name && stacks->modules.rows[call->module].is_python;
}

/* Interpreted calls replace the native call that runs them. Between two calls that a script's
 * author knows lie several more of the interpreter's, which change as it optimises the code. Where
 * a program has the interpreter linked in, those can't be told from the program's, and stay. */
static void skip_interpreter_calls(struct stacks *stacks) {
    struct node *nodes = stacks->nodes.rows;
    for (uint32_t id = 1; id < stacks->nodes.count; id++) {
        struct node *node = &nodes[id];
        const struct call *call = call_of(stacks, id), *outer = call_of(stacks, node->parent);
        node->in_script = call->name || nodes[node->parent].in_script;
        if (call->name && !outer->name && outer->module == call->module)
            node->parent = nodes[node->parent].parent;
        if (is_pythons_own(stacks, id)) continue;
        while (nodes[node->parent].in_script && is_pythons_own(stacks, node->parent))
            node->parent = nodes[node->parent].parent;
    }
}

bool scripts_load(struct stacks *stacks, const struct trace *trace) {
    enum { COLUMNS = 4 };
    if (!trace->script_calls.count) return true;
    struct text_table texts = {0};
    struct numbers numbers = {0};
    bool whole = load_texts(&texts, trace);
    array_each (line, &trace->script_calls) {
        if (!rows_parse(line, COLUMNS, COLUMNS, &numbers)) {
            whole = false;
            continue;
        }
        for (size_t at = 0; at < numbers.count; at += COLUMNS)
            whole &= name_call(stacks, &texts, &numbers.rows[at]);
    }
    shorten_files(stacks);
    skip_interpreter_calls(stacks);
    free(numbers.rows);
    free(texts.names.rows);
    map_free(&texts.by_id);
    return whole;
}
