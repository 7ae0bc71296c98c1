#include "tagger/scan/x86_64/stopped.h"

#include "tagger/base/os.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

static long trace(long request, int tid, long address, void *data) {
    return OS_CALL(SYS_ptrace, request, tid, address, data);
}

/* No vector register outlasts a call, so those of a thread in a system call are only stale. */
bool cpu_read_thread(int tid, struct thread_state *state) {
    struct user_regs_struct registers = {0};
    if (trace(PTRACE_GETREGS, tid, 0, &registers) < 0) return false;
    size_t count = offsetof(struct user_regs_struct, orig_rax) / sizeof *state->words;
    *state = (struct thread_state){registers.rsp, registers.fs_base, .red_zone = 128};
    memcpy(state->words, &registers, count * sizeof *state->words);
    struct iovec vectors = {state->words + count,
                            sizeof state->words - count * sizeof *state->words};
    if ((long)registers.orig_rax >= 0)
        vectors.iov_len = 0;
    else if (trace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &vectors) < 0 &&
             trace(PTRACE_GETREGSET, tid, NT_PRFPREG, &vectors) < 0)
        return false;
    state->word_count = count + vectors.iov_len / sizeof *state->words;
    return true;
}

void cpu_resume_wait(int tid) {
    enum { RESTART_UNLESS_HANDLED = 514 }; /* the kernel's ERESTARTNOHAND */
    struct user_regs_struct registers = {0};
    if (trace(PTRACE_GETREGS, tid, 0, &registers) < 0 || (long)registers.orig_rax < 0 ||
        registers.orig_rax == SYS_close || (long)registers.rax != -EINTR)
        return;
    registers.rax = (unsigned long long)-RESTART_UNLESS_HANDLED;
    trace(PTRACE_SETREGS, tid, 0, &registers);
}
