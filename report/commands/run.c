#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "report/analysis/retag.h"
#include "report/commands/inquiry.h"
#include "report/launch/launch.h"
#include "tagger/rules/settings.h"

extern const struct command run_command;

/* Settings go straight into the environment, which is where the program will read them. */
struct options {
    const char *allocator;
    bool quiet;
};

static const struct setting *setting_of(const struct flag *flag) {
    const struct setting *setting = setting_table;
    while (!setting->flag || strcmp(setting->flag, flag->name) != 0) setting++;
    return setting;
}

static bool take_setting(void *options __attribute__((unused)), const struct flag *flag,
                         const char *value, struct failure *failure) {
    const struct setting *setting = setting_of(flag);
    struct settings settings = default_settings;
    if (!*value || !setting->parse(&settings, value))
        return fail(failure, "--%s (%s) takes %s, not `%s`", flag->name, setting->variable,
                    setting->takes, value);
    setenv(setting->variable, value, true);
    return true;
}

static bool take_rule(void *options __attribute__((unused)),
                      const struct flag *flag __attribute__((unused)), const char *value,
                      struct failure *failure) {
    static struct rules rules;
    if (!rules_add_text(&rules, name_printf("--rule '%s'", value), value, strlen(value), failure))
        return false;
    const char *lines = getenv("HEAPTAG_RULE_LINES");
    setenv("HEAPTAG_RULE_LINES", lines ? name_printf("%s\n%s", lines, value) : value, true);
    return true;
}

static bool take_allocator(void *options, const struct flag *flag __attribute__((unused)),
                           const char *value, struct failure *failure) {
    return allocator_find(value, &((struct options *)options)->allocator, failure);
}

static bool take_quiet(void *options, const struct flag *flag __attribute__((unused)),
                       const char *value __attribute__((unused)),
                       struct failure *failure __attribute__((unused))) {
    ((struct options *)options)->quiet = true;
    return true;
}

static const struct flag *flag_at(size_t index) {
    static const struct flag own[] = {
        {"rule", "LINE", "add one rule; may be repeated", take_rule},
        {"allocator", "NAME", "run it on jemalloc, or on the allocator at this path",
         take_allocator},
        {"quiet", NULL, "print no summary", take_quiet},
    };
    static ARRAY(struct flag) flags;
    if (!flags.count) {
        for (const struct setting *setting = setting_table; setting < setting_table + setting_count;
             setting++)
            if (setting->flag)
                *array_add(&flags) =
                    (struct flag){setting->flag, setting->argument, setting->help, take_setting};
        for (size_t i = 0; i < COUNT_OF(own); i++) *array_add(&flags) = own[i];
    }
    return index < flags.count ? &flags.rows[index] : NULL;
}

static bool check_rules(const struct settings *settings, struct failure *failure) {
    static struct rules rules;
    struct stat status;
    if (settings->rules && stat(settings->rules, &status) == 0 && S_ISFIFO(status.st_mode))
        return fail(failure, "HEAPTAG_RULES takes a file, which each process reads; %s is a pipe",
                    settings->rules);
    if (settings->rules && !rules_add_file(&rules, settings->rules, failure))
        return fail(failure, "HEAPTAG_RULES: %s", failure->text);
    return !settings->rule_lines ||
           rules_add_text(&rules, "HEAPTAG_RULE_LINES", settings->rule_lines,
                          strlen(settings->rule_lines), failure);
}

/* Leaves `out` NULL if nobody chose it. */
static bool read_settings(struct settings *settings, struct failure *failure) {
    *settings = default_settings;
    settings->out = NULL;
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        const char *value = getenv(setting->variable);
        if (value && *value && !setting->parse(settings, value))
            return fail(failure, "%s takes %s, not `%s`", setting->variable, setting->takes, value);
    }
    return check_rules(settings, failure);
}

static const char *make_run_id(void) {
    uint64_t bits = (uint64_t)getpid();
    if (getentropy(&bits, sizeof bits) != 0) bits ^= (uint64_t)time(NULL) << 32;
    return name_printf("%016" PRIx64, bits);
}

static void explain_no_trace(const char *folder, const struct settings *settings) {
    if (settings->only)
        complain("no trace was written: no program's name matched HEAPTAG_ONLY, `%s`",
                 settings->only);
    else
        complain("no trace was written to %s: the disk may be full, the folder may have been "
                 "deleted, or the program did not load the library",
                 folder);
}

static void print_run_summary(const char *folder, const char *run_id) {
    struct inquiry inquiry = inquiry_default();
    inquiry.selection = (struct selection){.target = folder, .run = run_id};
    struct failure failure;
    if (!report_print(stderr, &inquiry, &failure)) complain("%s", failure.text);
}

static int run(int count, char **arguments) {
    struct options options = {0};
    int status;
    char **program = command_parse(&run_command, count, arguments, &options, &status);
    if (!program) return status;

    struct failure failure;
    struct settings settings;
    struct out_folder folder;
    if (!read_settings(&settings, &failure) || !program_can_be_profiled(program[0], &failure) ||
        !preload_arrange(options.allocator, &failure) ||
        !out_folder_make(&folder, settings.out, &failure))
        return command_failed(&failure);
    const char *run_id = make_run_id();
    setenv("HEAPTAG_OUT", folder.path, true);
    setenv("HEAPTAG_RUN", run_id, true);

    struct ending ending;
    if (!child_run(program, &ending, &failure)) {
        complain("%s", failure.text);
        out_folder_abandon(&folder);
        return ending.status;
    }
    size_t traces = out_folder_finish(&folder, run_id, &ending);
    child_release_signals();
    if (ending.signal && (!traces || options.quiet || traces > 1))
        complain("%s was ended by %s", program[0], signal_name(ending.signal));
    if (!traces) {
        explain_no_trace(folder.path, &settings);
        out_folder_abandon(&folder);
    } else if (!options.quiet) {
        print_run_summary(folder.path, run_id);
    }
    return child_pass_on(&ending);
}

const struct command run_command = {
    .name = "run",
    .operands = "-- PROGRAM [ARGUMENT...]",
    .summary = "Runs a program under the profiler, and prints a summary to stderr.",
    .details =
        "\nSignals and the exit status are passed on. Without --out, each run takes a fresh\n"
        "folder: heaptag.out, then heaptag.out.2, and so on.\n",
    .examples = "  heaptag run -- jq length big.json\n"
                "  heaptag run --rule 'tag sorted-sets function zadd*' -- redis-server\n"
                "  heaptag run --allocator jemalloc --out /tmp/profile -- ./server --port 8080\n",
    .flag = flag_at,
    .operands_min = 1,
    .operands_max = INT_MAX,
    .flags_first = true,
    .run = run,
};
