#include "preload/unwind/muzzle.h"

#include "preload/core/profiler.h"
#include "preload/loader/dynamic.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool ignore_locks;

/* libunwind opens its pipe again if it ever finds that it has none. */
static int no_pipe(int descriptors[2], int flags) {
    return self.decoding ? -1 : pipe2(descriptors, flags);
}

static int no_mask(int how, const sigset_t *set, sigset_t *old) {
    return self.decoding ? 0 : sigprocmask(how, set, old);
}

static int lock_if_trusted(pthread_mutex_t *mutex) {
    return self.decoding && ignore_locks ? 0 : pthread_mutex_lock(mutex);
}

static int unlock_if_trusted(pthread_mutex_t *mutex) {
    return self.decoding && ignore_locks ? 0 : pthread_mutex_unlock(mutex);
}

static void redirect(void *whole, struct import import) {
    static const struct {
        const char *name;
        const void *stand_in;
    } stand_ins[] = {
        {"pipe2", no_pipe},
        {"sigprocmask", no_mask},
        {"pthread_mutex_lock", lock_if_trusted},
        {"pthread_mutex_unlock", unlock_if_trusted},
    };
    for (size_t i = 0; i < sizeof stand_ins / sizeof *stand_ins; i++)
        if (strcmp(import.name, stand_ins[i].name) == 0)
            *(bool *)whole &=
                dynamic_patch(import.module, import.slot, (uintptr_t)stand_ins[i].stand_in);
}

bool muzzle_libunwind(const struct link_map *module) {
    bool whole = true;
    dynamic_each_import(module, redirect, &whole);
    return whole;
}

void muzzle_ignore_locks(void) {
    ignore_locks = true;
}
