#include "tagger/rules/rules.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char text[] = "tag a function f*\ntag b library libp*\ntag c thread l*\n";
    static struct rules rules;
    if (!rules.count) rules_parse(&rules, text, sizeof text - 1, &(struct rules_error){0});
    exercise_trace((const char *)data, size, size % 2 ? &rules : NULL);
    return 0;
}
