#include "report/process/transfers.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Other calls, and those on a file or a descriptor that doesn't block, may end short anyway. */
static bool would_have_waited(const struct tracee *tracee) {
    const registers *stopped = &tracee->stopped;
    long call = (long)REGISTER_CALL(stopped);
    int flags = call == SYS_sendmsg                          ? (int)register_argument(stopped, 2)
                : call == SYS_sendto || call == SYS_recvfrom ? (int)register_argument(stopped, 3)
                                                             : 0;
    bool whole = call == SYS_write || call == SYS_writev || call == SYS_sendto ||
                 call == SYS_sendmsg ||
                 (call == SYS_recvfrom && (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL);
    if (!whole || flags & MSG_DONTWAIT || (long)REGISTER_RESULT(stopped) <= 0) return false;

    int descriptor = (int)register_argument(stopped, 0);
    struct stat status;
    char text[128] = "";
    FILE *file = fopen(name_printf("/proc/%d/fdinfo/%d", tracee->tid, descriptor), "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    const char *mode = strstr(text, "flags:");
    return mode && !(strtol(mode + strlen("flags:"), NULL, 8) & O_NONBLOCK) &&
           stat(name_printf("/proc/%d/fd/%d", tracee->tid, descriptor), &status) == 0 &&
           !S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode);
}

/* What the call is given for the rest, in the thread's memory. */
struct rest {
    struct msghdr message;
    struct iovec pieces[IOV_MAX];
};

/* Gives how many pieces are left. */
static size_t read_pieces(const struct tracee *tracee, struct rest *rest, uint64_t address,
                          size_t count) {
    size_t moved = REGISTER_RESULT(&tracee->stopped), first = 0;
    if (count > IOV_MAX ||
        !process_read(tracee->tid, address, rest->pieces, count * sizeof *rest->pieces))
        return 0;
    while (first < count && rest->pieces[first].iov_len <= moved)
        moved -= rest->pieces[first++].iov_len;
    if (first == count) return 0;
    memmove(rest->pieces, rest->pieces + first, (count - first) * sizeof *rest->pieces);
    *rest->pieces =
        (struct iovec){(char *)rest->pieces->iov_base + moved, rest->pieces->iov_len - moved};
    return count - first;
}

void transfer_have_finished(struct tracee *tracee) {
    static struct rest rest;
    if (!would_have_waited(tracee)) return;
    const registers *stopped = &tracee->stopped;
    long call = (long)REGISTER_CALL(stopped);
    uint64_t moved = REGISTER_RESULT(stopped);
    uint64_t second = register_argument(stopped, 1), third = register_argument(stopped, 2);
    size_t pieces = 0;
    if (call == SYS_writev) pieces = read_pieces(tracee, &rest, second, third);
    if (call == SYS_sendmsg &&
        process_read(tracee->tid, second, &rest.message, sizeof rest.message))
        pieces =
            read_pieces(tracee, &rest, (uint64_t)rest.message.msg_iov, rest.message.msg_iovlen);
    if (call == SYS_writev || call == SYS_sendmsg ? !pieces : moved >= third) return;

    size_t size = offsetof(struct rest, pieces) + pieces * sizeof *rest.pieces;
    uint64_t room = registers_room(stopped, size), list = room + offsetof(struct rest, pieces);
    rest.message = (struct msghdr){.msg_iov = (struct iovec *)list, .msg_iovlen = pieces};
    second = call == SYS_sendmsg ? room : call == SYS_writev ? list : second + moved;
    third = call == SYS_sendmsg ? third : call == SYS_writev ? pieces : third - moved;

    struct process_mappings mappings = process_mappings(tracee->tid);
    uint64_t code = process_spare_code(tracee->tid, &mappings, TRANSFER_CODE_BYTES);
    free(mappings.rows);
    registers sent = *stopped;
    struct transfer_frame frame = registers_go_on(&sent, code, room, second, third);
    if (code && tracee_poke(tracee, code, transfer_code, sizeof transfer_code) &&
        process_write(tracee->tid, room, &rest, size) &&
        process_write(tracee->tid, REGISTER_STACK(&sent), &frame, sizeof frame) &&
        process_write(tracee->tid, frame.stack, &REGISTER_ADDRESS(stopped), sizeof(uint64_t)) &&
        tracee_set(tracee, &sent))
        tracee->stopped = sent;
}
