/* The files of preload/loader/carried.h. The Makefile gives their paths.
 *
 * Their section follows .text. Linking one splits the mapping that it lies in, and libunwind, as in
 * strace, can unwind only code in the first part. */
#define PAGE 4096

.macro carry name, path, room
	.section .carried, "ax", @progbits
	.balign	PAGE
1:	.incbin	"\path"
2:	.zero	\room
	.balign	PAGE, 0
3:
	.section .data.rel.ro, "aw"
	.balign	8
	.globl	\name
	.hidden	\name
\name:	.dc.a	1b, 2b, 3b
.endm

	carry	carried_libunwind, UNWIND_LIBRARY, 65536
	carry	carried_zydis, ZYDIS_LIBRARY, 16384

	.section .note.GNU-stack, "", @progbits
