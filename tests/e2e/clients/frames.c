/* `frame @swap` and `frame @poll`. */
#include <stdlib.h>

#include "tests/e2e/clients/clients.h"

static json_int_t frames_so_far(pid_t pid) {
    if (!find_paths(text("heaptag.out/*.%d.live", pid)).count) return 0;
    struct outcome read =
        run_heaptag("read", text("%d", pid), "--since", "0", "--max", "20", "--json");
    return read.status ? 0 : number_at(parse_json(read.out), "next");
}

Test(boundaries, glxgears_gives_a_frame_for_each_present) {
    const char *gears = needs_program("glxgears.x86_64-linux-gnu");
    struct process screen =
        start_with(.argv = LIST(needs_program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp",
                                "-screen", "0", "64x64x24"));
    wait_for_output(screen, "\n");
    struct process program =
        start_with(.argv = LIST(gears, "-geometry", "64x64"), .preload = true,
                   .settings =
                       LIST(text("DISPLAY=:%ld", strtol(read_file(screen.out_path), NULL, 10)),
                            "HEAPTAG_RULE_LINES=frame @swap", "MESA_SHADER_CACHE_DISABLE=true"));
    wait_until(frames_so_far(program.pid) >= 20);
    stop(program, SIGKILL);
    stop(screen, SIGTERM);
    json_t *report = heaptag_json("report", "heaptag.out"), *frames = member(report, "frames");
    /* It may have been killed between a frame's two counts. */
    json_int_t count = number_at(frames, "count");
    assert_between(row(frames, "phases", "present"), "count", count - 1, count);
    assert_between(row(frames, "phases", "present"), "total_us", 20, number_at(frames, "total_us"));
    assert_no_limit(report, "rule_unmatched");
}

Test(boundaries, nested_and_looked_up_presents_each_end_one_frame) {
    json_t *frames =
        member(final_report("boundaries/loops", "presents", .rules = "frame @swap"), "frames");
    assert_number(frames, "count", 7);
    assert_number(row(frames, "phases", "present"), "count", 7);
    assert_between(row(frames, "phases", "present"), "total_us", 7 * 5000, 20e6);
}

Test(boundaries, a_present_ends_a_frame_though_its_look_up_was_itself_looked_up) {
    json_t *report = final_report("boundaries/loops", "look_ups_in_turn", .rules = "frame @swap");
    assert_number(member(report, "frames"), "count", 3);
}

Test(boundaries, presents_end_no_frame_without_the_rule) {
    json_t *report = final_report("boundaries/loops", "presents", .rules = "frame @poll");
    assert_number(member(report, "frames"), "count", 0);
    assert_contains(string_at(row(report, "limits", "rule_unmatched"), "text"), "frame @poll");
}

Test(boundaries, each_turn_of_a_loop_is_a_frame_though_its_handler_polls) {
    json_t *turns =
        records_of(behaves_natively("boundaries/loops", "turns", .rules = "frame @poll").pid);
    cr_assert_eq(json_array_size(turns), 10);
    for (size_t i = 1; i < 10; i++) {
        assert_number(json_array_get(turns, i), "alloc_bytes", 1000);
        assert_between(phase(turns, i, "wait"), "wall_us", 5000, 20e6);
        assert_between(phase(turns, i, "work"), "wall_us", 2000, 20e6);
    }
}

Test(boundaries, an_unknown_one_is_refused_with_the_choices) {
    struct outcome refused = run_heaptag("run", "--rule", "frame @fastcgi", "--", "true");
    assert_status(refused, 2);
    assert_contains(refused.err, "request @fastcgi");
}
