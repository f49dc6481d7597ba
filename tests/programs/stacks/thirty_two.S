/* A 32-bit x86 program that counts for a while, with no C library. */
	.text
	.globl _start
	.type _start, @function
_start:
	call count
	mov $1, %eax
	xor %ebx, %ebx
	int $0x80
	.size _start, . - _start

	.type count, @function
count:
	.cfi_startproc
	mov $200000000, %ecx
1:	dec %ecx
	jnz 1b
	ret
	.cfi_endproc
	.size count, . - count
	.section .note.GNU-stack, "", @progbits
