/* For the tests of names. Each builds its own program, since how it was built is under test. */
#pragma once

#include "tests/support/harness.h"

/* Runs a script that must succeed, with `heaptag` on its PATH, and gives what it printed. */
const char *script(const char *commands);

/* Writes game.c. In it `fill_cache`, which is inlined into the static `load_world`, keeps
 * CACHE_BYTES on line 5. With an argument the game then prints "ready", and for each line of its
 * input keeps MORE_BYTES in `load_more` and prints "more". */
void write_game(void);
enum { CACHE_BYTES = 70001, MORE_BYTES = 30001 };

/* Runs a program under the library alone, so that ./heaptag.out has no names. */
void run_unsealed(const char *program);

/* Of the one site that holds so many bytes: "function file:line", or the function alone. */
const char *site_holding(json_t *report, json_int_t bytes);

#define assert_site_is(report, bytes, expected) \
    cr_assert_str_eq(site_holding(report, bytes), expected)
#define assert_cache_is_named(report) assert_site_is(report, CACHE_BYTES, "fill_cache game.c:5")
#define assert_cache_is_nameless(report) \
    assert_contains(site_holding(report, CACHE_BYTES), "game+0x")
