/* `frame @swap`: a frame ends as a present returns, and the call is its "present" phase. */
#include "preload/hooks/hooks.h"
#include "preload/protocols/boundaries/boundaries.h"
#include "preload/state/profiler.h"
#include "preload/time/scopes.h"

#include <errno.h>
#include <string.h>

/* A look-up's row holds one more than the index of the argument that is the function's name. */
enum { PRESENTS, LOOKS_UP_FIRST, LOOKS_UP_SECOND };

static const struct builtin_hook rows[] = {
    {"glXSwapBuffers", PRESENTS},
    {"eglSwapBuffers", PRESENTS},
    {"eglSwapBuffersWithDamageKHR", PRESENTS},
    {"eglSwapBuffersWithDamageEXT", PRESENTS},
    {"vkQueuePresentKHR", PRESENTS},
    {"SDL_GL_SwapWindow", PRESENTS},
    {"SDL_RenderPresent", PRESENTS},
    {"SDL_UpdateWindowSurface", PRESENTS},
    {"SDL_UpdateWindowSurfaceRects", PRESENTS},
    {"SDL_GL_SwapBuffers", PRESENTS},
    {"SDL_Flip", PRESENTS},
    {"glXGetProcAddress", LOOKS_UP_FIRST},
    {"glXGetProcAddressARB", LOOKS_UP_FIRST},
    {"eglGetProcAddress", LOOKS_UP_FIRST},
    {"vkGetInstanceProcAddr", LOOKS_UP_SECOND},
    {"vkGetDeviceProcAddr", LOOKS_UP_SECOND},
};
enum { ROW_COUNT = sizeof rows / sizeof *rows };

/* Where the thread's outermost present lies on its stack, or 0. SDL's call those of GLX or EGL. */
static _Thread_local uintptr_t presenting_at;

/* Opens the scope of a call that presents a frame. Gives 0 inside another such call. */
static scope_token begin_present(uintptr_t stack) {
    static _Atomic entry_id present;
    if (stack < presenting_at) return 0;
    scope_token token =
        scopes_enter(scopes_entry_once(&present, ENTRY_PHASE, "present", CLASS_NONE), stack);
    if (token) presenting_at = stack;
    return token;
}

static void end_present(scope_token token, bool returned) {
    if (!token) return;
    presenting_at = 0;
    scopes_leave(token, NULL);
    if (returned) frames_end();
    boundary_met(BOUNDARY_SWAP);
}

/* A look-up may give a function that no hook leads to: a driver's own present, or another look-up.
 * The program gets a stand-in for it. Each takes at most four integers or pointers. */
typedef uintptr_t graphics_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t);

/* clang-format off */
#define EACH_STAND_IN(DO) \
    DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
enum { STAND_INS = 16, DETAIL_BITS = 2 };
/* clang-format on */

/* The function's address, and below it the detail of its row. */
static LASTING _Atomic uintptr_t stood_for[STAND_INS];

static uintptr_t stand_in_for(uintptr_t function, const struct builtin_hook *row);

/* The row of the function that a look-up asks for, or NULL. */
static const struct builtin_hook *row_asked_for(uintptr_t detail, const uintptr_t *arguments) {
    const char *name = (const char *)arguments[detail - 1];
    for (size_t i = 0; name && i < ROW_COUNT; i++)
        if (strcmp(name, rows[i].function) == 0) return &rows[i];
    return NULL;
}

__attribute__((noinline)) static uintptr_t call_through(uintptr_t a, uintptr_t b, uintptr_t c,
                                                        uintptr_t d, unsigned index) {
    uintptr_t held = LOAD_ACQUIRE(stood_for[index]);
    graphics_function *function = (graphics_function *)(held >> DETAIL_BITS);
    uintptr_t detail = held % (1 << DETAIL_BITS);
    if (detail != PRESENTS)
        return stand_in_for(function(a, b, c, d), row_asked_for(detail, (uintptr_t[]){a, b}));
    scope_token token = begin_present((uintptr_t)__builtin_frame_address(0));
    uintptr_t result = function(a, b, c, d);
    end_present(token, true);
    return result;
}

#define STAND_IN(index)                                                                     \
    static uintptr_t stand_in_##index(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) { \
        return call_through(a, b, c, d, index);                                             \
    }
EACH_STAND_IN(STAND_IN)

#define STAND_IN_NAME(index) stand_in_##index,
static graphics_function *const stand_ins[STAND_INS] = {EACH_STAND_IN(STAND_IN_NAME)};

static uintptr_t stand_in_for(uintptr_t function, const struct builtin_hook *row) {
    if (!function || !row) return function;
    uintptr_t wanted = function << DETAIL_BITS | row->detail;
    for (unsigned i = 0; i < STAND_INS; i++) {
        uintptr_t held = 0;
        if (function == (uintptr_t)stand_ins[i] ||
            atomic_compare_exchange_strong(&stood_for[i], &held, wanted) || held == wanted)
            return (uintptr_t)stand_ins[i];
    }
    int saved_errno = errno;
    if (profiler_ready())
        profiler_limit(
            LIMIT_PRESENT_UNHOOKED, NULL,
            "drivers gave more than 16 functions that present or look up; the rest end no frame");
    errno = saved_errno;
    return function;
}

static bool before(const struct builtin_hook *row, struct hook_call *call) {
    call->notes[0] = row->detail == PRESENTS
                         ? begin_present((uintptr_t)call)
                         : (uintptr_t)row_asked_for(row->detail, call->arguments);
    return call->notes[0] != 0;
}

static void after(const struct builtin_hook *row, struct hook_call *call) {
    if (row->detail == PRESENTS)
        end_present(call->notes[0], !call->unwound);
    else
        call->result = stand_in_for(call->result, (const struct builtin_hook *)call->notes[0]);
}

static bool wanted(void) {
    return boundary_is_wanted(BOUNDARY_SWAP);
}

HOOK_TABLE(gl) = {"libGL.so*", rows, ROW_COUNT, wanted, before, after};
HOOK_TABLE(glx) = {"libGLX.so*", rows, ROW_COUNT, wanted, before, after};
HOOK_TABLE(egl) = {"libEGL.so*", rows, ROW_COUNT, wanted, before, after};
HOOK_TABLE(sdl) = {"libSDL*.so*", rows, ROW_COUNT, wanted, before, after};
HOOK_TABLE(vulkan) = {"libvulkan.so*", rows, ROW_COUNT, wanted, before, after};
