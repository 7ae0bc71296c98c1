/* cpu_call_on_stack(argument, function, stack_end). A debugger can unwind through it. */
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
	call	*%rsi
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size	cpu_call_on_stack, . - cpu_call_on_stack

	.section .note.GNU-stack, "", @progbits
