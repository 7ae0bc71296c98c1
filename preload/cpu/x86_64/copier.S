/* Makes a frozen copy of the process, for a scan to read. `heaptag leaks` stops every thread and
 * sends one here, as if it had been called below its red zone and had pushed its signal mask.
 *
 * The copy is made by a go-between that exits at once, so it is no child of the program's and no
 * signal tells of it. It has no descriptors, blocks every signal, and ends by itself unless the
 * command takes hold of it. The command takes the thread back at the getppid, whose first argument
 * is the copy's pid or 0. If the command has died, the thread returns to where it was by itself. */
#include <sys/syscall.h>

#define GO_BETWEEN 0x4700 /* CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_VFORK, and no signal */
#define UNSHARING 2       /* CLOSE_RANGE_UNSHARE */
#define OF_CLONES 0x80000000
#define GET_SUBREAPER 37
#define SET_NAME 15

/* The frame. */
#define COPY 0
#define SCRATCH 8
#define FRAME 16
#define MASK (FRAME + 9 * 8)

.macro system number
	mov	$\number, %eax
	syscall
.endm

.macro set_mask new
	mov	$2, %edi /* SIG_SETMASK */
	lea	\new, %rsi
	xor	%edx, %edx
	mov	$8, %r10d
	system	SYS_rt_sigprocmask
.endm

	.text
	.globl	cpu_copy_process
	.hidden	cpu_copy_process
	.type	cpu_copy_process, @function
cpu_copy_process:
	.cfi_startproc
	.cfi_undefined rip
	pushf
	.irp	register, rax, rcx, rdx, rsi, rdi, r8, r10, r11
	push	%\register
	.endr
	sub	$FRAME, %rsp
	movq	$0, COPY(%rsp)
	movq	$-1, SCRATCH(%rsp)
	set_mask SCRATCH(%rsp)

	/* An orphan would come back to a subreaper. */
	mov	$GET_SUBREAPER, %edi
	lea	SCRATCH(%rsp), %rsi
	system	SYS_prctl
	cmpl	$0, SCRATCH(%rsp)
	jne	done

	mov	$GO_BETWEEN, %edi
	xor	%esi, %esi
	system	SYS_clone
	test	%rax, %rax
	js	done
	jz	go_between
	mov	%eax, %edi
	xor	%esi, %esi
	mov	$OF_CLONES, %edx
	xor	%r10d, %r10d
	system	SYS_wait4
done:
	mov	COPY(%rsp), %rdi
	system	SYS_getppid
	set_mask MASK(%rsp)
	add	$FRAME, %rsp
	.irp	register, r11, r10, r8, rdi, rsi, rdx, rcx, rax
	pop	%\register
	.endr
	popf
	lea	8(%rsp), %rsp
	ret	$128

go_between:
	lea	name(%rip), %rsi
	mov	$SET_NAME, %edi
	system	SYS_prctl
	xor	%edi, %edi
	mov	$-1, %esi
	mov	$UNSHARING, %edx
	system	436 /* close_range, which older headers lack */
	test	%rax, %rax
	js	end
	xor	%edi, %edi
	xor	%esi, %esi
	system	SYS_clone
	test	%rax, %rax
	js	end
	jz	copy
	mov	%rax, COPY(%rsp)
	jmp	end
copy:
	lea	lifetime(%rip), %rdi
	xor	%esi, %esi
	system	SYS_nanosleep
end:
	xor	%edi, %edi
	system	SYS_exit
	.cfi_endproc
	.size	cpu_copy_process, . - cpu_copy_process

	.section .rodata
	.balign	8
lifetime:
	.quad	3, 0
name:
	.string	"heaptag-copy"

	.section .note.GNU-stack, "", @progbits
