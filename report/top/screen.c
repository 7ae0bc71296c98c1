/* The live view's keys and its clock. */
#include "report/top/screen.h"

#include <curses.h>
#include <locale.h>
#include <math.h>
#include <unistd.h>

#include "report/answers/round.h"
#include "report/base/progress.h"

/* Reading takes at most one part in this many of the time, however large the ledger. */
enum { TIME_PARTS = 5, ESCAPE = 27, ESCAPE_WAIT_MS = 25 };

/* Lists afresh, with the cursor on the line of that key if there is one, or else on the first. */
static void relist(struct screen *screen, const uint64_t *key) {
    uint64_t wanted = key ? *key : 0;
    free(screen->listing.rows);
    screen->listing = listing_of(screen->watch, &screen->outline);
    screen->cursor = 0;
    screen->follows = key;
    array_each (line, &screen->listing)
        if (key && line->key == wanted) screen->cursor = (size_t)(line - screen->listing.rows);
}

static void read_again(struct screen *screen) {
    struct failure failure;
    const char *ledger = screen->watch->top;
    if (!watch_read(screen->watch, &failure)) {
        screen->stale = name_printf("This is the last reading: %s", failure.text);
        return;
    }
    screen->stale = NULL;
    bool same_image = ledger == screen->watch->top;
    if (!same_image && screen->outline.depth) {
        screen->outline.list = screen->outline.steps[0].list;
        screen->outline.depth = 0;
    }
    bool follow = same_image && screen->follows && screen->listing.count;
    relist(screen, follow ? &screen->listing.rows[screen->cursor].key : NULL);
}

static void open_line(struct screen *screen) {
    static const enum list inside[] = {
        [LIST_TAGS] = LIST_SITES,      [LIST_THREADS] = LIST_SITES, [LIST_ENTRIES] = LIST_SITES,
        [LIST_PROCESSES] = LIST_SITES, [LIST_SITES] = LIST_STACKS,  [LIST_STACKS] = LIST_CALLS};
    struct outline *outline = &screen->outline;
    if (outline->list == LIST_CALLS || outline->list == LIST_REQUESTS || !screen->listing.count)
        return;
    outline->steps[outline->depth++] =
        (struct step){outline->list, screen->listing.rows[screen->cursor]};
    outline->list = inside[outline->list];
    relist(screen, NULL);
}

static void go_back(struct screen *screen) {
    struct outline *outline = &screen->outline;
    if (!outline->depth) return;
    const struct step *step = &outline->steps[--outline->depth];
    outline->list = step->list;
    relist(screen, &step->line.key);
}

static void take_snapshot(struct screen *screen) {
    struct failure failure;
    struct subject subject;
    struct round round = {0};
    if (!subject_open(&subject, &screen->watch->selection, &failure) ||
        !round_take(&round, &subject, NULL, &failure))
        screen->notice = name_printf("No snapshot: %s", failure.text);
    else if (round.label)
        screen->notice = name_printf("Snapshot `%s` added to %zu of %zu traces", round.label,
                                     round.shots.count, round.shots.count + round.refusals.count);
    else
        screen->notice = name_printf("Snapshot %lld added to %s", (long long)round.shots.rows->seq,
                                     lbasename(round.shots.rows->member->path));
    if (!round_seal(&round, &failure))
        screen->notice = name_printf("%s; %s", screen->notice, failure.text);
    round_free(&round);
    subject_free(&subject);
}

static bool move_cursor(struct screen *screen, int key) {
    long count = (long)screen->listing.count;
    long page = (long)screen->page;
    const struct {
        int key, letter;
        long lines;
    } moves[] = {{KEY_UP, 'k', -1},      {KEY_DOWN, 'j', 1},      {KEY_PPAGE, 'b', -page},
                 {KEY_NPAGE, 'f', page}, {KEY_HOME, 'g', -count}, {KEY_END, 'G', count}};
    for (size_t i = 0; i < COUNT_OF(moves); i++) {
        if (key != moves[i].key && key != moves[i].letter) continue;
        long to = (long)screen->cursor + moves[i].lines;
        if (to >= count) to = count - 1;
        screen->cursor = to > 0 ? (size_t)to : 0;
        screen->follows = true;
        return true;
    }
    return false;
}

static bool change_outline(struct outline *outline, const struct watch *watch, int key) {
    if (key == '\t' || key == KEY_BTAB) {
        enum list list = outline->depth ? outline->steps[0].list : outline->list;
        do list = (list + (key == '\t' ? 1 : LIST_STACKS - 1)) % LIST_STACKS;
        while (!list_is_offered(watch, list));
        outline->list = list;
        outline->depth = 0;
    } else if (key >= '1' && list_is_offered(watch, (enum list)(key - '1'))) {
        outline->list = (enum list)(key - '1');
        outline->depth = 0;
    } else if (key == '<' || key == '>' || key == ',' || key == '.') {
        outline->sort =
            (outline->sort + (key == '>' || key == '.' ? 1 : SORT_BY_NAME)) % (SORT_BY_NAME + 1);
    } else if (key == 'r') {
        outline->reversed = !outline->reversed;
    } else {
        return false;
    }
    return true;
}

static void press(struct screen *screen, int key) {
    screen->notice = NULL;
    if (screen->helping || key == '?' || key == KEY_F(1))
        screen->helping = !screen->helping;
    else if (key == '\n' || key == KEY_ENTER || key == KEY_RIGHT || key == 'l')
        open_line(screen);
    else if (key == ESCAPE || key == KEY_BACKSPACE || key == KEY_LEFT || key == 'h')
        go_back(screen);
    else if (key == 's')
        take_snapshot(screen);
    else if (key == ' ')
        screen->paused = !screen->paused;
    else if (!move_cursor(screen, key) && change_outline(&screen->outline, screen->watch, key))
        relist(screen, NULL);
}

static void run_screen(struct screen *screen, double interval) {
    relist(screen, NULL);
    /* The first rates come soon, whatever the interval. */
    double due = monotonic_seconds() + fmin(interval, 0.5);
    /* A terminal that has hung up is no longer one, and would answer every read at once. */
    while (isatty(STDIN_FILENO)) {
        screen_draw(screen);
        timeout((int)ceil(1000 * fmax(0, due - monotonic_seconds())));
        int key = getch();
        if (key == 'q') return;
        if (key != ERR && key != KEY_RESIZE) press(screen, key);
        double started = monotonic_seconds();
        if (started < due) continue;
        if (!screen->paused) read_again(screen);
        due = started + fmax(interval, TIME_PARTS * (monotonic_seconds() - started));
    }
}

bool top_screen(struct watch *watch, const struct top_options *options, struct failure *failure) {
    progress_clear();
    setlocale(LC_CTYPE, "");
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return fail(failure, "the terminal's type, TERM=%s, is not known here; use --once",
                    getenv("TERM") ? getenv("TERM") : "");
    progress_silence();
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(ESCAPE_WAIT_MS);
    struct screen screen = {.watch = watch, .outline = options->outline};
    screen.colour = output_to(stdout).colour && has_colors() && start_color() == OK &&
                    use_default_colors() == OK;
    run_screen(&screen, options->interval_seconds);
    endwin();
    delscreen(terminal);
    free(screen.listing.rows);
    return true;
}
