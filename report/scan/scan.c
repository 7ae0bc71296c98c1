#include "report/scan/scan.h"

#include <time.h>
#include <unistd.h>

#include "report/answers/round.h"
#include "report/base/progress.h"
#include "report/model/scans.h"
#include "report/query/seal.h"
#include "report/scan/pause.h"
#include "report/scan/plan.h"
#include "tagger/scan/scan.h"

enum { ATTEMPTS = 5, BETWEEN_ATTEMPTS_US = 50000 };

struct scanner {
    pid_t pid;
    const struct ledger_view *view;
    int64_t pause_allowed_us;
    struct plan plan;
    struct picture picture;
    pid_t copy;
    int64_t pause_us;
};

enum attempt { ATTEMPT_GOOD, ATTEMPT_AGAIN, ATTEMPT_FAILED };

static int64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool is_untroubled(const char *trouble, struct failure *failure) {
    return !trouble || failed(failure, trouble);
}

static enum attempt freeze(struct scanner *scanner, struct pause *pause, struct failure *failure) {
    struct picture *picture = &scanner->picture;
    if (!pause_begin(pause, scanner->pid, picture, failure))
        return pause->met_stuck ? ATTEMPT_AGAIN : ATTEMPT_FAILED;
    if (!is_untroubled(picture_take(picture, scanner->view), failure)) return ATTEMPT_FAILED;
    if (scanner->plan.by_copy && !(scanner->copy = pause_copy(pause, picture))) {
        scanner->plan.by_copy = false;
        scanner->plan.no_copy_because = "that was tried, and failed";
        return ATTEMPT_AGAIN;
    }
    if (scanner->copy) picture->frozen = memory_files_open(name_printf("/proc/%d", scanner->copy));
    if (picture->frozen.memory < 0 || picture->frozen.pagemap < 0 ||
        !plan_save(&scanner->plan, picture)) {
        failed(failure, scan_lacks_memory);
        return ATTEMPT_FAILED;
    }
    if (pause_has_held(pause)) return ATTEMPT_GOOD;
    fail(failure, "a thread keeps sending in calls that a pause would cut short; try again");
    return ATTEMPT_AGAIN;
}

static void drop_picture(struct scanner *scanner) {
    picture_close(&scanner->picture);
    scanner->picture = (struct picture){0};
    copy_end(scanner->copy);
    scanner->copy = 0;
}

static enum attempt attempt_picture(struct scanner *scanner, struct failure *failure) {
    drop_picture(scanner);
    if (!plan_is_safe(&scanner->plan, scanner->pid, scanner->view, scanner->pause_allowed_us,
                      failure) ||
        !is_untroubled(picture_open(&scanner->picture, scanner->pid, scanner->view), failure))
        return ATTEMPT_FAILED;
    plan_prepare(&scanner->plan, &scanner->picture);
    struct pause pause = {0};
    int64_t start_us = now_us();
    enum attempt attempt = freeze(scanner, &pause, failure);
    pause_end(&pause);
    scanner->pause_us = now_us() - start_us + 1;
    return attempt;
}

static bool scan_ledger(const struct ledger_file *ledger, const struct shot *shot, int64_t pause_us,
                        struct failure *failure) {
    struct scanner scanner = {ledger->residence.pid, ledger->view, .pause_allowed_us = pause_us};
    if (!scanner.pid)
        return fail(failure,
                    "it has ended, or can't be seen from here; run heaptag beside it, as its "
                    "user or as root");
    plan_make(&scanner.plan, scanner.pid);
    enum attempt attempt = attempt_picture(&scanner, failure);
    for (int count = 1; attempt == ATTEMPT_AGAIN && count < ATTEMPTS; count++) {
        usleep(BETWEEN_ATTEMPTS_US);
        attempt = attempt_picture(&scanner, failure);
    }
    if (attempt == ATTEMPT_FAILED) failure->text = tracee_obstacle(scanner.pid) ?: failure->text;
    bool good =
        attempt == ATTEMPT_GOOD &&
        is_untroubled(
            scan_picture(&scanner.picture, ledger->view,
                         (struct scan_occasion){shot->seq, scanner.pause_us},
                         (struct line_sink){scan_append, (void *)trace_path_beside(ledger->path)}),
            failure);
    drop_picture(&scanner);
    plan_free(&scanner.plan);
    return good;
}

static void scan_one(struct scan_outcome *outcome, const struct shot *shot, int64_t pause_us) {
    const struct member *member = shot->member;
    struct failure failure;
    struct ledger_file ledger;
    bool good = ledger_file_open(&ledger, ledger_path_beside(member->path), false, &failure);
    if (good) {
        ledger_file_survey(&ledger);
        good = scan_ledger(&ledger, shot, pause_us, &failure);
        ledger_file_close(&ledger);
    }
    if (good)
        *array_add(&outcome->traces) = member->path;
    else
        *array_add(&outcome->refusals) =
            name_printf("can't scan %.40s (pid %lld): %s", member->header.program,
                        (long long)member->header.pid, failure.text);
}

bool scan_running(struct scan_outcome *outcome, struct subject *subject,
                  const struct selection *selection, const struct scan_request *request,
                  struct failure *failure) {
    bool any_running = false;
    array_each (member, &subject->members)
        any_running |= member->selected && member->fate == FATE_RUNNING;
    if (!any_running) return true;
    struct round round;
    bool good = round_take(&round, subject, request->label, failure);
    offer_to_oom_killer(getpid());
    array_each (shot, &round.shots) {
        progress_show("scanning", (size_t)(shot - round.shots.rows), round.shots.count);
        scan_one(outcome, shot, request->pause_us);
    }
    array_each (refusal, &round.refusals) *array_add(&outcome->refusals) = *refusal;
    round_free(&round);
    if (!good || !outcome->traces.count) return good && failed(failure, outcome->refusals.rows[0]);
    array_each (path, &outcome->traces)
        seal_in_passing(&(struct selection){.target = *path}, &(struct failure){0});
    subject_free(subject);
    if (subject_open(subject, selection, failure)) return true;
    /* A pid is of no use once its process has ended. */
    struct selection by_path = *selection;
    by_path.target = outcome->traces.rows[0];
    subject_free(subject);
    return outcome->traces.count == 1 && subject_open(subject, &by_path, failure);
}

void scan_outcome_free(struct scan_outcome *outcome) {
    free(outcome->traces.rows);
    free(outcome->refusals.rows);
}
