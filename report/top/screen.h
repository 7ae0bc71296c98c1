/* The state of the live view, which screen.c changes and draw.c shows. */
#pragma once

#include "report/top/top.h"

struct screen {
    struct watch *watch;
    struct outline outline;
    struct listing listing;
    size_t cursor, scroll, page; /* in lines; `page` is how many fit */
    bool follows; /* the cursor was moved, so it stays on its line as lines reorder */
    bool paused, helping, colour;
    const char *notice; /* until the next key; or NULL */
    const char *stale;  /* why the reading is old; or NULL */
};

void screen_draw(struct screen *screen);
