/* For the trampoline. Each gives STATE_WIDE in %eax if the upper part of a vector register holds
 * anything, else 0. They spoil only what the trampoline has saved. vectors.c picks one. */
#include "preload/cpu/x86_64/trampoline.h"

/* The caller provides 64 aligned bytes above the return address. */
#define KEPT 8

.macro wide_test name
	.globl	\name
	.hidden	\name
	.type	\name, @function
	.p2align 4
\name:
.endm

	.text
	.cfi_startproc
wide_test cpu_wide_test_assuming
	mov	$STATE_WIDE, %eax
	ret

wide_test cpu_wide_test_asking
	mov	$1, %ecx
	xgetbv
	and	$STATE_WIDE, %eax
	ret

wide_test cpu_wide_test_avx
	vmovups	%ymm0, KEPT(%rsp)
	.irp number, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	vorps	%ymm\number, %ymm0, %ymm0
	.endr
	vextractf128 $1, %ymm0, %xmm0
	vptest	%xmm0, %xmm0
	jz	.Lnarrow
	vmovups	KEPT(%rsp), %ymm0
	mov	$STATE_WIDE, %eax
	ret

#define ANY_OF_THREE $0xfe
#define UPPER_WORDS 0xfc

wide_test cpu_wide_test_avx512
	vmovups	%zmm0, KEPT(%rsp)
	vporq	%zmm1, %zmm0, %zmm0
	vpternlogq ANY_OF_THREE, %zmm2, %zmm3, %zmm0
	vpternlogq ANY_OF_THREE, %zmm4, %zmm5, %zmm0
	vpternlogq ANY_OF_THREE, %zmm6, %zmm7, %zmm0
	vpternlogq ANY_OF_THREE, %zmm8, %zmm9, %zmm0
	vpternlogq ANY_OF_THREE, %zmm10, %zmm11, %zmm0
	vpternlogq ANY_OF_THREE, %zmm12, %zmm13, %zmm0
	vpternlogq ANY_OF_THREE, %zmm14, %zmm15, %zmm0
	kmovq	%k1, %rdx
	vptestmq %zmm0, %zmm0, %k1
	kmovw	%k1, %eax
	kmovq	%rdx, %k1
	test	$(UPPER_WORDS), %al
	jz	.Lnarrow
	vmovups	KEPT(%rsp), %zmm0
	mov	$STATE_WIDE, %eax
	ret
.Lnarrow:
	vzeroupper
	xor	%eax, %eax
	ret
	.cfi_endproc

	.section .note.GNU-stack, "", @progbits
