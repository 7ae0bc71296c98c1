#include "preload/start/environment.h"

#include "preload/state/anchor.h"
#include "preload/state/profiler.h"
#include "tagger/base/os.h"
#include "tagger/base/text.h"
#include "tagger/elf/debug_file.h"

#include <limits.h>
#include <sys/auxv.h>
#include <time.h>
#include <unistd.h>

enum { FAULTS_MAX = 16, VARIABLE_MAX = PATH_MAX + 32 };
enum { HANDED_OUT, HANDED_RULES, HANDED_RUN, HANDED_MODULE_ROOT, HANDED_COUNT };

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier): the loader's */

/* Each is a whole "NAME=value". Settings point into these, as programs overwrite their `environ`.
 */
static char handed[HANDED_COUNT][VARIABLE_MAX];

static struct fault {
    enum limit_id id;
    char subject[NAME_MAX_BYTES + 1];
    char text[256];
} faults[FAULTS_MAX];
static unsigned fault_count;

/* Before libc's constructor, `environ` is unset and the variables follow argc and argv. */
static char **variables(void) {
    if (environ) return environ;
    char **arguments = (char **)__libc_stack_end + 1;
    return arguments + *(long *)__libc_stack_end + 1;
}

static char **find(char **list, const char *name, size_t length) {
    while (*list && !(strncmp(*list, name, length) == 0 && (*list)[length] == '=')) list++;
    return list;
}

static const char *given;

void environment_give(const char *strings) {
    given = strings;
}

static const char *find_given(const char *name) {
    size_t length = strlen(name);
    for (const char *at = given; *at; at += strlen(at) + 1)
        if (strncmp(at, name, length) == 0 && at[length] == '=') return at;
    return NULL;
}

/* An empty value counts as none. getenv is no use: shells define their own. */
static const char *value_of(const char *name) {
    const char *found = given ? find_given(name) : *find(variables(), name, strlen(name));
    return found && found[strlen(name) + 1] ? found + strlen(name) + 1 : NULL;
}

static void fault(enum limit_id id, const char *subject, const char *const parts[]) {
    if (fault_count == FAULTS_MAX) return;
    struct fault *fault = &faults[fault_count++];
    struct text text = TEXT_IN(fault->text);
    fault->id = id;
    text_copy(fault->subject, sizeof fault->subject, subject);
    while (*parts) text_add(&text, *parts++);
    profiler_complain(fault->subject, fault->text);
}

static void record_caller_only(void) {
    profiler_limit(LIMIT_CALLER_ONLY, NULL,
                   "each stack ends at its calling site, which may be a wrapper");
    for (unsigned i = 0; i < profiler.rules.count; i++) {
        const struct rule *rule = &profiler.rules.rows[i];
        char line[NAME_MAX_BYTES + 1];
        rule_describe(rule, line, sizeof line);
        if (rule_is_for_answers(rule->kind))
            profiler_limit(LIMIT_RULE_NEEDS_STACKS, line, "it can't work without full stacks");
        else if (rule->kind == RULE_TAG_FUNCTION || rule->kind == RULE_TAG_LIBRARY)
            profiler_limit(LIMIT_RULE_NEEDS_STACKS, line,
                           "without full stacks it sees only the calling site");
    }
}

void environment_record_faults(void) {
    if (profiler.settings.stacks == STACKS_CALLER) record_caller_only();
    for (unsigned i = 0; i < fault_count; i++)
        profiler_limit(faults[i].id, faults[i].subject, faults[i].text);
}

static void read_settings(void) {
    profiler.settings = default_settings;
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        const char *value = value_of(setting->variable);
        if (value && !setting->parse(&profiler.settings, value))
            fault(LIMIT_BAD_SETTING, setting->variable,
                  (const char *[]){"takes ", setting->takes, "; the default is used", NULL});
    }
}

static const char *hand_path(char *variable, const char *prefix, const char *path) {
    struct text text = text_in(variable, VARIABLE_MAX);
    text_add(&text, prefix);
    char *value = variable + text.length;
    long length = *path == '/' ? 0 : OS_CALL(SYS_getcwd, value, PATH_MAX);
    if (length > 0 && *value == '/') {
        text.length += (size_t)length - 1;
        if (length > 2) text_add(&text, "/");
    }
    text_add(&text, path);
    return value;
}

static void name_run(void) {
    const char *handed_down = value_of("HEAPTAG_RUN");
    struct text run = TEXT_IN(profiler.identity.run);
    if (handed_down) {
        text_add(&run, handed_down);
    } else {
        uint64_t id = hash_word((uint64_t)profiler_clock_us(CLOCK_REALTIME) ^
                                (uint64_t)OS_CALL(SYS_getpid) << 40);
        text_hex(&run, (const unsigned char *)&id, sizeof id);
    }
    struct text variable = TEXT_IN(handed[HANDED_RUN]);
    text_add(&variable, "HEAPTAG_RUN=");
    text_add(&variable, run.start);
}

static void add_rules(const char *source, const char *text, size_t length) {
    struct rules_error error;
    if (rules_parse(&profiler.rules, text, length, &error)) return;
    char line[NUMBER_MAX_DIGITS + 1] = "";
    digits_of(line, error.line);
    if (error.line)
        fault(LIMIT_BAD_RULE, source,
              (const char *[]){"line ", line, ": ", error.text, "; the line is skipped", NULL});
    else
        fault(LIMIT_BAD_RULE, source, (const char *[]){error.text, "; it is not used", NULL});
}

static void read_rules(void) {
    const struct settings *settings = &profiler.settings;
    if (settings->rules) {
        struct mapped_file file;
        long result = os_map_file(settings->rules, &file);
        if (result < 0)
            fault(LIMIT_BAD_SETTING, "HEAPTAG_RULES",
                  (const char *[]){"takes a rules file, and ", base_name(settings->rules),
                                   " can't be read: ", os_error_text(result), NULL});
        add_rules(base_name(settings->rules), file.bytes, file.size);
        os_unmap_file(file);
    }
    if (settings->rule_lines)
        add_rules("HEAPTAG_RULE_LINES", settings->rule_lines, strlen(settings->rule_lines));
}

bool environment_read(void) {
    /* Whoever set the variables is less trusted than this process. */
    if (getauxval(AT_SECURE) && !given) return false;
    struct settings *settings = &profiler.settings;
    /* A server that shows its state in its command line has written over that name. */
    const char *started_by =
        given ? value_of("HEAPTAG_PROGRAM") : (const char *)getauxval(AT_EXECFN);
    text_copy(profiler.identity.program, sizeof profiler.identity.program,
              started_by ? base_name(started_by) : "unknown");
    profiler.first_of_run = !value_of("HEAPTAG_RUN");
    name_run();
    read_settings();
    profiler.identity.stacks_mode = (uint16_t)settings->stacks;
    if (settings->stacks == STACKS_SAMPLED) profiler.identity.sample_bytes = settings->sample_bytes;
    settings->out = hand_path(handed[HANDED_OUT], "HEAPTAG_OUT=", settings->out);
    if (settings->rules)
        settings->rules = hand_path(handed[HANDED_RULES], "HEAPTAG_RULES=", settings->rules);
    if (settings->module_root)
        settings->module_root =
            hand_path(handed[HANDED_MODULE_ROOT], "HEAPTAG_MODULE_ROOT=", settings->module_root);
    if (settings->only && !glob_matches(settings->only, profiler.identity.program)) return false;
    read_rules();
    static char folders[PATH_MAX];
    if (profiler.rules.count) debug_folders_list(folders, sizeof folders, value_of);
    profiler.debug_folders = folders;
    return true;
}

/* setenv would allocate from the program's heap, and may be the program's own. */
void environment_hand_down(void) {
    char **old = variables();
    char **list = old;
    size_t count = 0;
    while (list[count]) count++;
    size_t list_size = (count + HANDED_COUNT + 1) * sizeof *list;
    char(*copies)[VARIABLE_MAX] = NULL;
    for (unsigned i = 0; i < HANDED_COUNT; i++) {
        size_t name_length = strcspn(handed[i], "=");
        const char *present = *find(list, handed[i], name_length);
        if (!name_length || (present && strcmp(present, handed[i]) == 0)) continue;
        if (!copies) {
            copies = os_map(sizeof handed + list_size);
            if (!copies) return;
            list = memcpy(copies + HANDED_COUNT, old, count * sizeof *list);
            anchor_keep(list, list_size);
        }
        text_copy(copies[i], VARIABLE_MAX, handed[i]);
        *find(list, handed[i], name_length) = copies[i];
    }
    environ = list;
}
