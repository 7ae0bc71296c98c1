#include <curses.h>
#include <string.h>

#include "report/base/shorten.h"
#include "report/top/screen.h"

enum { PAIR_GREW = 1, PAIR_SHRANK, PAIR_WARNING };
enum { NAME_WIDTH_MIN = 20, STEP_WIDTH = 30, GROWTH_COLUMN = 2 };

static const char *const help[] = {
    "1 to 6, Tab        tags, threads, sites, entry points, processes, requests",
    "Up Down j k        move; also PgUp, PgDn, Home and End",
    "Enter, Right       open the line: its sites, their stacks, a stack's calls",
    "Esc, Left          go back",
    "< >                sort by the column to the left or right",
    "r                  reverse the order",
    "s                  add a snapshot to the trace",
    "Space              pause, or go on",
    "q                  quit",
    "",
    "Rates are since the reading before, and `change` is since top started.",
};

/* Cut at the edge, so that nothing wraps. */
static void put(attr_t style, const char *text) {
    int room = COLS - 1 - getcurx(stdscr);
    if (room < 4 && strlen(text) > (size_t)(room > 0 ? room : 0)) return;
    attrset((int)style);
    bool plain = true;
    for (const char *at = text; *at; at++) plain &= *at >= ' ' && *at <= '~';
    if (plain && strlen(text) <= (size_t)room)
        addstr(text);
    else
        addstr(printable_within(text, (size_t)room));
}

static void put_cell(attr_t style, const char *text) {
    char cell[4 * COLUMN_WIDTH];
    snprintf(cell, sizeof cell, "%*s ", COLUMN_WIDTH, text);
    put(style, cell);
}

static void fill_row(int y, attr_t style) {
    attrset(A_NORMAL);
    mvhline(y, 0, ' ' | style, COLS);
}

static attr_t coloured(const struct screen *screen, short pair) {
    return screen->colour ? COLOR_PAIR(pair) : A_NORMAL;
}

/* A narrow terminal loses columns from the right, but never the sorted one. Stacks need the room.
 */
static bool is_shown(const struct screen *screen, size_t column) {
    if (screen->outline.list == LIST_CALLS) return false;
    int names = screen->outline.list == LIST_STACKS ? 2 * NAME_WIDTH_MIN + 4 : NAME_WIDTH_MIN;
    int fitting = (COLS - names) / (COLUMN_WIDTH + 1);
    size_t sort = screen->outline.sort;
    if (sort != SORT_BY_NAME && (int)sort >= fitting) fitting--;
    return column == sort || (int)column < fitting;
}

static void draw_tabs(const struct screen *screen, int y) {
    static const char *const tabs[] = {" 1 tags ",         " 2 threads ",   " 3 sites ",
                                       " 4 entry points ", " 5 processes ", " 6 requests "};
    const struct outline *outline = &screen->outline;
    enum list root = outline->depth ? outline->steps[0].list : outline->list;
    move(y, 0);
    for (enum list list = 0; list < LIST_STACKS; list++)
        if (list == root || (!outline->depth && list_is_offered(screen->watch, list)))
            put(list == root ? A_REVERSE | A_BOLD : A_NORMAL, tabs[list]);
    for (size_t i = 0; i < outline->depth; i++) {
        put(A_DIM, " > ");
        put(A_BOLD, outline->steps[i].list == LIST_STACKS
                        ? "stack"
                        : printable_within(outline->steps[i].line.name, STEP_WIDTH));
    }
}

static void draw_titles(const struct screen *screen, int y) {
    const struct outline *outline = &screen->outline;
    const char *mark = outline->reversed ? "^" : "v";
    fill_row(y, A_UNDERLINE);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        const char *title = column_title(outline->list, column);
        if (column == outline->sort && is_shown(screen, column))
            put_cell(A_UNDERLINE | A_BOLD, name_printf("%s %s", mark, title));
        else if (is_shown(screen, column))
            put_cell(A_UNDERLINE, title);
    }
    if (outline->list == LIST_CALLS)
        put(A_UNDERLINE, " calls, innermost first");
    else if (outline->sort == SORT_BY_NAME)
        put(A_UNDERLINE | A_BOLD, name_printf(" %s %s", mark, list_noun(outline->list)));
    else
        put(A_UNDERLINE, name_printf(" %s", list_noun(outline->list)));
}

static void draw_line(const struct screen *screen, int y, size_t index) {
    const struct line *line = &screen->listing.rows[index];
    bool chosen = index == screen->cursor;
    attr_t base = chosen ? A_REVERSE : A_NORMAL;
    fill_row(y, base);
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        if (!is_shown(screen, column)) continue;
        double figure = line->figures[column];
        bool tinted = column == GROWTH_COLUMN && !chosen && (figure >= 0.5 || figure <= -0.5);
        put_cell(tinted ? coloured(screen, figure > 0 ? PAIR_GREW : PAIR_SHRANK) : base,
                 figure_text(screen->watch, screen->outline.list, line, column));
    }
    const char *note = line_note(screen->watch, screen->outline.list, line);
    put(base, " ");
    /* The name gives way to its file and line, but a stack's callers get only what is left. */
    size_t room = (size_t)(COLS - 1 - getcurx(stdscr));
    size_t for_note = note && screen->outline.list != LIST_STACKS ? strlen(note) + 2 : 0;
    put(base, printable_shortened(line->name, room - (for_note < room / 2 ? for_note : room / 2)));
    put(base, "  ");
    if (note) put(chosen ? base : A_DIM, note);
}

static void draw_listing(struct screen *screen, int top, int bottom) {
    draw_titles(screen, top++);
    screen->page = bottom > top ? (size_t)(bottom - top) : 1;
    if (screen->scroll > screen->cursor) screen->scroll = screen->cursor;
    if (screen->scroll + screen->page <= screen->cursor)
        screen->scroll = screen->cursor - screen->page + 1;
    for (size_t i = screen->scroll; i < screen->listing.count && top < bottom; i++)
        draw_line(screen, top++, i);
    if (screen->listing.count || top >= bottom) return;
    move(top, 1);
    put(A_DIM, screen->outline.list == LIST_ENTRIES ? "Nothing has been timed."
                                                    : "Nothing has been allocated here.");
}

static void draw_help(const struct screen *screen, int y, int bottom) {
    for (size_t i = 0; i < COUNT_OF(help) && ++y < bottom; i++) {
        move(y, 1);
        put(A_NORMAL, help[i]);
    }
    array_each (limit, watch_limits(screen->watch)) {
        if (++y >= bottom) return;
        move(y, 1);
        put(coloured(screen, PAIR_WARNING), name_printf("limit: %s", limit->text));
    }
}

static void draw_footer(const struct screen *screen) {
    const struct limits *limits = watch_limits(screen->watch);
    const char *notice = screen->notice ? screen->notice : screen->stale;
    if (!notice && screen->paused) notice = "Paused. Space goes on.";
    if (!notice && limits->count)
        notice = name_printf("limit%s: %s", limits->count > 1 ? "s (? lists them)" : "",
                             limits->rows[0].text);
    move(LINES - 2, 0);
    if (notice) put(coloured(screen, PAIR_WARNING), notice);
    move(LINES - 1, 0);
    put(A_DIM, "Enter open  Esc back  < > sort  s snapshot  ? help  q quit");
    if (screen->listing.count <= screen->page || screen->helping) return;
    char position[64];
    snprintf(position, sizeof position, "   %zu of %zu", screen->cursor + 1, screen->listing.count);
    put(A_NORMAL, position);
}

void screen_draw(struct screen *screen) {
    if (screen->colour) {
        init_pair(PAIR_GREW, COLOR_RED, -1);
        init_pair(PAIR_SHRANK, COLOR_GREEN, -1);
        init_pair(PAIR_WARNING, COLOR_YELLOW, -1);
    }
    erase();
    char *lines[HEADLINES_MAX];
    int count = (int)headlines(screen->watch, lines);
    for (int y = 0; y < count; y++) {
        if (move(y, 0) == OK) put(y ? A_NORMAL : A_BOLD, lines[y]);
        free(lines[y]);
    }
    if (LINES >= count + 5) {
        draw_tabs(screen, count + 1);
        if (screen->helping)
            draw_help(screen, count + 1, LINES - 2);
        else
            draw_listing(screen, count + 2, LINES - 2);
        draw_footer(screen);
    }
    refresh();
}
