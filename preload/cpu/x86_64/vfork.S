/* vfork returns twice on one stack, so its wrapper must leave no frame behind. */
	.text
	.globl	vfork
	.type	vfork, @function
vfork:
	.cfi_startproc
	endbr64
	sub	$8, %rsp
	.cfi_def_cfa_offset 16
	call	jumps_before_vfork
	add	$8, %rsp
	.cfi_def_cfa_offset 8
	jmp	*%rax
	.cfi_endproc
	.size	vfork, . - vfork

	.section .note.GNU-stack, "", @progbits
