#include "preload/cpu/x86_64/trampoline.h"

/* From the frame pointer, as in struct trampoline_frame. */
#define HOOK (-8)
#define REGISTERS (HOOK - 9 * 8)
#define RESULT (REGISTERS + 6 * 8)
#define VECTORS (REGISTERS - 16 * 16)
#define ARGUMENTS 16
#define ORIGINAL (-TRAMPOLINE_FRAME_BYTES - 8)
#define BEYOND_COPY (ARGUMENTS - ORIGINAL + 63)
#define ROOM(bytes) ((BEYOND_COPY + (bytes)) & -64)
#define USUAL_BYTES 64 /* of them to copy */

#define XSAVE_HEADER 512
#define XSAVE_BYTES 2688 /* up to the end of AVX-512's registers */

/* All but %rax, which is saved and restored on the quick way too. */
.macro each_register operation
	.set at, REGISTERS
	.irp name, rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
	.if at != RESULT
	\operation mov, %\name
	.endif
	.set at, at + 8
	.endr
	.set at, VECTORS
	.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation movups, %xmm\number
	.set at, at + 16
	.endr
.endm

.macro save move, register
	\move	\register, at(%rbp)
.endm

.macro restore move, register
	\move	at(%rbp), \register
.endm

/* Calls a function of the frame. Wide vectors are saved only where they hold something, which is
 * rare: XSAVE costs more than all the rest. */
.macro call_with_frame function
	each_register save
	sub	$64, %rsp
	and	$-64, %rsp
	lea	-TRAMPOLINE_FRAME_BYTES(%rbp), %rdi
	call	*cpu_wide_test(%rip)
	mov	HOOK(%rbp), %rcx
	or	ROUTE_ALWAYS_SAVED(%rcx), %eax
	and	cpu_vector_states(%rip), %eax
	jz	2f
	lea	\function(%rip), %rsi
	call	call_saving_states
	jmp	3f
2:	call	\function
3:	each_register restore
.endm

	.text

/* Calls %rsi(%rdi), keeping all of the vector registers. */
	.type	call_saving_states, @function
call_saving_states:
	.cfi_startproc
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov	cpu_vector_states(%rip), %eax
	sub	$XSAVE_BYTES, %rsp
	and	$-64, %rsp
	xor	%edx, %edx
	.irp word, 0, 1, 2, 3, 4, 5, 6, 7
	mov	%rdx, XSAVE_HEADER + 8 * \word(%rsp)
	.endr
	xsave	(%rsp)
	vzeroupper
	call	*%rsi
	mov	%rax, %rsi
	mov	cpu_vector_states(%rip), %eax
	xor	%edx, %edx
	xrstor	(%rsp)
	mov	%rsi, %rax
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_endproc
	.size	call_saving_states, . - call_saving_states

	.globl	cpu_trampoline, cpu_trampoline_return
	.hidden	cpu_trampoline, cpu_trampoline_return
	.type	cpu_trampoline, @function
	.p2align 6
cpu_trampoline:
	.cfi_startproc
	.cfi_personality 0x1b, trampoline_personality
	.cfi_def_cfa_offset 16
	/* The frame pointer takes the hook's place, so that the frame is an ordinary one. */
	push	(%rsp)
	.cfi_def_cfa_offset 24
	mov	%rbp, 8(%rsp)
	.cfi_offset %rbp, -16
	lea	8(%rsp), %rbp
	.cfi_def_cfa %rbp, 16
	lea	-TRAMPOLINE_FRAME_BYTES(%rbp), %rsp
	mov	%rax, RESULT(%rbp)
	call	trampoline_before_quickly
	test	%rax, %rax
	js	.Lbefore_slowly

	/* The copy is aligned as the arguments were, to as much as a vector among them may need. */
.Lcall:
	movups	%xmm0, VECTORS(%rbp)
	cmp	$USUAL_BYTES, %rax
	jne	.Lcopy_any
	lea	ARGUMENTS - ROOM(USUAL_BYTES)(%rbp), %rsp
	.irp at, 0, 16, 32, 48
	movups	ARGUMENTS + \at(%rbp), %xmm0
	movups	%xmm0, \at(%rsp)
	.endr
.Lcopied:
	movups	VECTORS(%rbp), %xmm0
	mov	HOOK(%rbp), %rax
	mov	ROUTE_ORIGINAL(%rax), %rax
	mov	%rax, ORIGINAL(%rbp)
	mov	RESULT(%rbp), %rax
	call	*ORIGINAL(%rbp)
cpu_trampoline_return:
	mov	%rax, RESULT(%rbp)
	lea	-TRAMPOLINE_FRAME_BYTES(%rbp), %rsp
	call	trampoline_after_quickly
	test	%al, %al
	jz	.Lafter_slowly
.Lreturn:
	mov	RESULT(%rbp), %rax
	.cfi_remember_state
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret

	.cfi_restore_state
.Lcopy_any:
	movq	%rax, %xmm0
	add	$BEYOND_COPY, %rax
	and	$-64, %rax
	neg	%rax
	lea	ARGUMENTS(%rbp, %rax), %rsp
	movq	%xmm0, %rax
	jmp	5f
4:	movups	ARGUMENTS(%rbp, %rax), %xmm0
	movups	%xmm0, (%rsp, %rax)
5:	sub	$16, %rax
	jns	4b
	jmp	.Lcopied

.Lafter_slowly:
	call_with_frame trampoline_after
	jmp	.Lreturn

.Lbefore_slowly:
	call_with_frame trampoline_before
	test	%rax, %rax
	jns	.Lcall
	mov	HOOK(%rbp), %rax
	mov	ROUTE_ORIGINAL(%rax), %rax
	mov	%rax, HOOK(%rbp)
	mov	RESULT(%rbp), %rax
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	jmp	*HOOK - 8(%rsp) /* in the red zone, which signals leave alone */
	.cfi_endproc
	.size	cpu_trampoline, . - cpu_trampoline

	.globl	cpu_diversion
	.hidden	cpu_diversion
	.type	cpu_diversion, @function
cpu_diversion:
	.cfi_startproc
	.cfi_def_cfa_offset 16
	push	(%rsp)
	.cfi_def_cfa_offset 24
	mov	%rbp, 8(%rsp)
	.cfi_offset %rbp, -16
	lea	8(%rsp), %rbp
	.cfi_def_cfa %rbp, 16
	lea	-TRAMPOLINE_FRAME_BYTES(%rbp), %rsp
	mov	%rax, RESULT(%rbp)
	call_with_frame diversion_call
	mov	RESULT(%rbp), %rax
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_endproc
	.size	cpu_diversion, . - cpu_diversion

/* A gate is reached through an exported name, so %r11 is free, as it is in the PLT. */
	.globl	cpu_gates
	.hidden	cpu_gates
	.type	cpu_gates, @function
	.balign	GATE_BYTES
cpu_gates:
	.cfi_startproc
	.set	gate, 0
	.rept	GATES_MAX
	endbr64
	lea	cpu_gate_hooks + gate * GATE_HOOK_BYTES(%rip), %r11
	jmp	.Lgate
	.balign	GATE_BYTES
	.set	gate, gate + 1
	.endr
.Lgate:
	mov	(%rsp), %r10
	sub	ROUTE_OWN_START(%r11), %r10
	cmp	ROUTE_OWN_SIZE(%r11), %r10
	jae	1f
	jmp	*ROUTE_ORIGINAL(%r11)
1:	push	%r11
	.cfi_def_cfa_offset 16
	jmp	cpu_trampoline
	.cfi_endproc
	.size	cpu_gates, . - cpu_gates

	.section lasting, "aw", @progbits
	.globl	cpu_gate_hooks
	.hidden	cpu_gate_hooks
	.balign	64
cpu_gate_hooks:
	.zero	GATES_MAX * GATE_HOOK_BYTES

	.section .note.GNU-stack, "", @progbits
