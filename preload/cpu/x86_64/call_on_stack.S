/* cpu_call_on_stack(argument, function, stack_end). A debugger can unwind through it. The function
 * has a floating-point state of its own, so it springs no trap of the program's and sets no flag. */
#define USUAL_MXCSR 0x1f80

	.text
	.globl	cpu_call_on_stack
	.hidden	cpu_call_on_stack
	.type	cpu_call_on_stack, @function
cpu_call_on_stack:
	.cfi_startproc
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov	%rdx, %rsp
	push	$USUAL_MXCSR
	push	$0
	stmxcsr	(%rsp)
	ldmxcsr	8(%rsp)
	call	*%rsi
	ldmxcsr	(%rsp)
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size	cpu_call_on_stack, . - cpu_call_on_stack

	.section .note.GNU-stack, "", @progbits
