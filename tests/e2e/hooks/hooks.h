/* Reading what a report says of hooks. */
#pragma once

#include "tests/support/harness.h"

#define assert_calls(report, name, count) \
    assert_number(row(report, "entries", name), "count", count)
#define assert_refused(report, name, code) \
    assert_string(row(report, "hooks", name), "refused", code)
