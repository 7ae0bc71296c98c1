/* The wrappers of the functions that care who called them. Each asks its router, which takes the
 * first two arguments and the return address, where to go on; and goes there by a jump. */
.macro routed name
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	endbr64
	.irp register, rdi, rsi, rdx
	push	%\register
	.cfi_adjust_cfa_offset 8
	.endr
	mov	24(%rsp), %rdx
	call	route_\name
	.irp register, rdx, rsi, rdi
	pop	%\register
	.cfi_adjust_cfa_offset -8
	.endr
	jmp	*%rax
	.cfi_endproc
	.size	\name, . - \name
.endm

	.text
	routed	dlopen
	routed	dlmopen
	routed	dlsym
	routed	dlvsym

	.section .note.GNU-stack, "", @progbits
