/* The answers that a released version gave on its own files, which tests/formats/record_answers.sh
 * recorded. Today's answers may add keys and limits, and must otherwise be the same. */
#include <string.h>

#include "tests/support/harness.h"

TestSuite(released_answers, .timeout = 120);

static void assert_holds(json_t *now, json_t *then, const char *where) {
    const char *key;
    json_t *value;
    json_object_foreach(then, key, value) {
        if (strcmp(key, "limits") != 0) {
            assert_holds(member(now, key), value, text("%s.%s", where, key));
            continue;
        }
        for (size_t i = 0; i < json_array_size(value); i++)
            assert_limit(now, string_at(json_array_get(value, i), "code"));
    }
    cr_assert_eq(json_array_size(now), json_array_size(then), "%s", where);
    for (size_t i = 0; i < json_array_size(then); i++)
        assert_holds(json_array_get(now, i), json_array_get(then, i), text("%s[%zu]", where, i));
    cr_assert(json_is_object(then) || json_is_array(then) || json_equal(now, then), "%s differs",
              where);
}

Test(released_answers, forked_sampled_and_killed_runs_are_answered_as_they_were) {
    struct paths archives = find_paths(project_path("tests/formats/1/answered/*.tar.gz"));
    cr_assert_gt(archives.count, 0);
    for (size_t i = 0; i < archives.count; i++) {
        assert_succeeded(run("tar", "--no-same-owner", "-xf", archives.path[i]));
        struct paths questions = find_paths("answered/*.question");
        cr_assert_gt(questions.count, 0);
        for (size_t q = 0; q < questions.count; q++) {
            const char *question = read_file(questions.path[q]);
            struct outcome now = run("sh", "-c", text("cd answered && \"$0\" %s", question),
                                     project_path("build/heaptag"));
            assert_holds(parse_json(now.out),
                         parse_json(read_file(text("%s.json", questions.path[q]))), question);
        }
        assert_succeeded(run("rm", "-r", "answered"));
    }
}
