/* `frame @swap`: a frame ends as a present returns, and the call is its "present" phase. */
#include "preload/boundaries/boundaries.h"
#include "preload/core/profiler.h"
#include "preload/hooks/hooks.h"
#include "preload/time/scopes.h"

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

/* 0 inside another present. */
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

/* A look-up may give a driver's own function, which no library exports. The program gets a stand-in
 * for it. Each present takes at most four integers or pointers. */
typedef uintptr_t present_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t);

#define EACH_STAND_IN(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7)
enum { STAND_INS = 8 };

static present_function *_Atomic stood_for[STAND_INS];

__attribute__((noinline)) static uintptr_t present_through(uintptr_t a, uintptr_t b, uintptr_t c,
                                                           uintptr_t d, unsigned index) {
    scope_token token = begin_present((uintptr_t)__builtin_frame_address(0));
    uintptr_t result = LOAD_ACQUIRE(stood_for[index])(a, b, c, d);
    end_present(token, true);
    return result;
}

#define STAND_IN(index)                                                                     \
    static uintptr_t stand_in_##index(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) { \
        return present_through(a, b, c, d, index);                                          \
    }
EACH_STAND_IN(STAND_IN)

#define STAND_IN_NAME(index) stand_in_##index,
static present_function *const stand_ins[STAND_INS] = {EACH_STAND_IN(STAND_IN_NAME)};

static present_function *stand_in_for(present_function *function) {
    for (unsigned i = 0; i < STAND_INS; i++) {
        present_function *held = NULL;
        if (function == stand_ins[i] ||
            atomic_compare_exchange_strong(&stood_for[i], &held, function) || held == function)
            return stand_ins[i];
    }
    profiler_limit("present_unhooked", NULL,
                   "drivers gave more than 8 functions that present; the rest end no frame");
    return function;
}

static bool names_a_present(const char *name) {
    for (size_t i = 0; name && i < ROW_COUNT; i++)
        if (rows[i].detail == PRESENTS && strcmp(name, rows[i].function) == 0) return true;
    return false;
}

static bool before(const struct builtin_hook *row, struct hook_call *call) {
    if (row->detail != PRESENTS)
        return names_a_present((const char *)call->arguments[row->detail - 1]);
    call->notes[0] = begin_present((uintptr_t)call);
    return call->notes[0] != 0;
}

static void after(const struct builtin_hook *row, struct hook_call *call) {
    if (row->detail == PRESENTS)
        end_present(call->notes[0], !call->unwound);
    else if (call->result)
        call->result = (uintptr_t)stand_in_for((present_function *)call->result);
}

static bool wanted(void) {
    return boundary_is_wanted(BOUNDARY_SWAP);
}

HOOK_TABLE(gl) = {"libGL.so*", rows, ROW_COUNT, wanted, before, after};
HOOK_TABLE(glx) = {"libGLX.so*", rows, ROW_COUNT, wanted, before, after};
HOOK_TABLE(egl) = {"libEGL.so*", rows, ROW_COUNT, wanted, before, after};
HOOK_TABLE(sdl) = {"libSDL*.so*", rows, ROW_COUNT, wanted, before, after};
HOOK_TABLE(vulkan) = {"libvulkan.so*", rows, ROW_COUNT, wanted, before, after};
