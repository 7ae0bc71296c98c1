/* What the tests of clients and boundaries share. */
#pragma once

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "tests/fixtures/clients/secret.h"
#include "tests/support/harness.h"

/* The hostcall of a class and name in a report. */
static inline json_t *hostcall(json_t *report, const char *class, const char *name) {
    size_t i;
    json_t *entry;
    json_array_foreach(member(report, "entries"), i, entry) {
        if (json_object_get(entry, "class") && strcmp(string_at(entry, "class"), class) == 0 &&
            strcmp(string_at(entry, "name"), name) == 0)
            return entry;
    }
    cr_assert_fail("no %s %s in %s", class, name, shown_json(member(report, "entries")));
    return NULL;
}

#define assert_calls(report, class, name, count, errors) \
    do {                                                 \
        json_t *calls_ = hostcall(report, class, name);  \
        assert_number(calls_, "count", count);           \
        assert_number(calls_, "errors", errors);         \
    } while (0)

static inline json_t *records_of(pid_t pid) {
    return member(heaptag_json("read", trace_path_of(pid), "--since", "0"), "records");
}

static inline json_t *phase(json_t *records, size_t index, const char *name) {
    return row(json_array_get(records, index), "phases", name);
}

/* A ledger is sparse, so tar reads only what was written to it. */
static inline void assert_nothing_planted_is_in_the_output(void) {
    assert_succeeded(run("tar", "-Scf", "out.tar", "heaptag.out"));
    assert_succeeded(run("grep", "-qa", "header", "out.tar"));
    assert_status(run("grep", "-qai", SECRET, "out.tar"), 1);
}
