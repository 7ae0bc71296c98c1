#include "preload/wrap/hostcalls/descriptor_kinds.h"

#include "preload/time/timed_thread.h"
#include "preload/wrap/hostcalls/peers.h"
#include "preload/wrap/hostcalls/tell.h"
#include "tagger/base/os.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

_Atomic uint8_t descriptor_kinds[DESCRIPTORS_KNOWN];

void descriptor_mark(long descriptor, enum descriptor_kind kind) {
    enum descriptor_kind was = descriptor_kind_of(descriptor);
    if (UNLIKELY(was == DESCRIPTOR_PEER) && kind != DESCRIPTOR_PEER) peers_forget(descriptor);
    if (LIKELY((unsigned)descriptor < DESCRIPTORS_KNOWN && was != kind))
        STORE_RELAXED(descriptor_kinds[(unsigned)descriptor], (uint8_t)kind);
}

bool descriptor_is_socket(long descriptor) {
    if (descriptor_kind_of(descriptor)) return descriptor_kind_of(descriptor) >= DESCRIPTOR_SOCKET;
    struct stat status = {0};
    if (OS_CALL(SYS_fstat, (int)descriptor, &status) == -EBADF) return false;
    descriptor_mark(descriptor, S_ISSOCK(status.st_mode) ? DESCRIPTOR_SOCKET : DESCRIPTOR_FILE);
    return S_ISSOCK(status.st_mode);
}

static void mark_new(int descriptor, enum descriptor_kind kind) {
    descriptor_mark(descriptor, kind);
    if (is_wanted(1 << WATCHED_REUSE, descriptor)) tell_reuse(descriptor);
}

void descriptor_note_open(int result) {
    if (LIKELY(result >= 0) && LIKELY(is_programs_call())) mark_new(result, DESCRIPTOR_FILE);
}

void descriptor_note_close(long descriptor, int result) {
    if (LIKELY(result >= 0) && LIKELY(is_programs_call()))
        descriptor_mark(descriptor, DESCRIPTOR_UNKNOWN);
}

void descriptor_note_call(enum role role, const long *arguments, int result) {
    if (result < 0 || !is_programs_call()) return;
    int command = (int)arguments[1];
    if (role == ROLE_ACCEPT) {
        descriptor_mark(result, DESCRIPTOR_SOCKET);
    } else if (role == ROLE_SOCKETPAIR) {
        for (const int *end = (const int *)arguments[3]; end < (const int *)arguments[3] + 2;
             end++) {
            mark_new(*end, DESCRIPTOR_PEER);
            if (timed_process.hostcalls && LOAD_ACQUIRE(fork_page.generation)) peers_pair(*end);
        }
    } else if (role == ROLE_SOCKET && (command & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_DGRAM) {
        mark_new(result, DESCRIPTOR_DATAGRAMS);
    } else if (role < ROLE_DUP) {
        mark_new(result, DESCRIPTOR_SOCKET);
    } else if (role != ROLE_FCNTL || command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
        enum descriptor_kind kind = descriptor_kind_of(arguments[0]);
        if (result != (int)arguments[0])
            mark_new(result, kind == DESCRIPTOR_PEER ? DESCRIPTOR_SOCKET : kind);
    }
}
