/* A game loop with three planted faults: the span `ai` is slow, `autosave` blocks every 100th
 * frame, and `particles` leaks 200 bytes a frame.
 *
 *     heaptag run -- build/examples/game [FRAMES]
 */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "preload/heaptag.h"

enum { TEXTURE_BYTES = 24 << 10, PARTICLE_BYTES = 200, DRAW_LIST_BYTES = 64 << 10 };

/* Volatile, so that the compiler keeps every allocation. */
static void *volatile latest;

static long microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void compute(long us) {
    for (long end = microseconds() + us; microseconds() < end;) continue;
}

static void think(void) {
    HEAPTAG_SCOPE(HEAPTAG_SPAN, "ai");
    compute(800);
}

static void move(void) {
    HEAPTAG_SCOPE(HEAPTAG_SPAN, "physics");
    compute(50);
}

static void spawn_particles(void) {
    HEAPTAG_SCOPE(HEAPTAG_SPAN, "particles");
    latest = malloc(PARTICLE_BYTES);
}

static void autosave(void) {
    HEAPTAG_SCOPE(HEAPTAG_TIMER, "autosave");
    usleep(7000); /* stands for a slow disk */
}

static void update(long frame) {
    HEAPTAG_SCOPE(HEAPTAG_PHASE, "update");
    think();
    move();
    spawn_particles();
    if (frame % 100 == 99) autosave();
}

static void draw(void) {
    HEAPTAG_SCOPE(HEAPTAG_PHASE, "draw");
    latest = malloc(DRAW_LIST_BYTES);
    compute(100);
    free(latest);
}

int main(int argc, char **argv) {
    long frames = argc > 1 ? strtol(argv[1], NULL, 10) : 600;
    heaptag_push("image");
    latest = malloc(TEXTURE_BYTES);
    heaptag_pop();
    heaptag_checkpoint("boot", "load_textures");

    for (long frame = 0; frame < frames; frame++) {
        update(frame);
        draw();
        heaptag_frame();
    }
    return 0;
}
