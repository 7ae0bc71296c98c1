#include "report/commands/setup.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "report/launch/launch.h"
#include "report/query/retag.h"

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
    return allocator_find(value, &((struct setup *)options)->allocator, failure);
}

const struct flag *setup_flag(size_t index, const struct flag *last) {
    static const struct flag own[] = {
        {"rule", "LINE", "add one rule; may be repeated", .take = take_rule},
        {"allocator", "NAME", "run it on jemalloc, or on the allocator at this path",
         .take = take_allocator},
    };
    static ARRAY(struct flag) flags;
    if (!flags.count) {
        for (const struct setting *setting = setting_table; setting < setting_table + setting_count;
             setting++)
            if (setting->flag)
                *array_add(&flags) = (struct flag){setting->flag, setting->argument, setting->help,
                                                   .take = take_setting};
        for (size_t i = 0; i < COUNT_OF(own); i++) *array_add(&flags) = own[i];
    }
    if (index == flags.count) return last;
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

bool setup_read(struct settings *settings, struct failure *failure) {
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

const char *setup_run_id(void) {
    uint64_t bits = (uint64_t)getpid();
    if (getentropy(&bits, sizeof bits) != 0) bits ^= (uint64_t)time(NULL) << 32;
    return name_printf("%016" PRIx64, bits);
}
