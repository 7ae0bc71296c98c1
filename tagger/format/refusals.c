#include "tagger/format/refusals.h"

#define REFUSAL_ROW(constant, code, reason) {code, reason},
static const struct {
    const char *code;
    const char *reason;
} refusals[] = {REFUSALS(REFUSAL_ROW){"unknown", "of a reason that this version does not know"}};

const char *refusal_code(unsigned refusal) {
    return refusals[refusal < REFUSAL_COUNT ? refusal : REFUSAL_COUNT].code;
}

const char *refusal_reason(unsigned refusal) {
    return refusals[refusal < REFUSAL_COUNT ? refusal : REFUSAL_COUNT].reason;
}
