/* All that a test needs to run real programs and check what they left. A helper that can't do its
 * job fails the test, so callers check nothing. Strings and JSON last until the test ends; nobody
 * frees them.
 *
 *     Test(heap, a_kept_block_is_live) {
 *         assert_succeeded(run_preloaded(fixture("heap/keep")));
 *         json_t *last = last_snapshot(load_only_trace());
 *         assert_number(row(last, "tags", "keep"), "live_bytes", 100);
 *     }
 */
#pragma once

#include <criterion/criterion.h>

#include "tests/support/files.h"
#include "tests/support/needs.h"
#include "tests/support/process.h"
#include "tests/support/scenario.h"
#include "tests/support/trace.h"
