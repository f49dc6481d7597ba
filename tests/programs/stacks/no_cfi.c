/* Spins in assembly that has no call frame information, with a decoy in the frame pointer. */
#include "workload.h"

void bare_loop(long rounds, void *junk);

#ifdef __x86_64__
__asm__(".text; .globl bare_loop; .type bare_loop, @function\n"
	"bare_loop: push %rbp; push %rsi; mov %rsi, %rbp\n"
	"1: dec %rdi; jnz 1b\n"
	"pop %rsi; pop %rbp; ret; .size bare_loop, . - bare_loop");
#else
__asm__(".text; .globl bare_loop; .type bare_loop, %function\n"
	"bare_loop: stp x29, x30, [sp, -16]!; mov x29, x1; mov x30, x1\n"
	"1: subs x0, x0, 1; bne 1b\n"
	"ldp x29, x30, [sp], 16; ret; .size bare_loop, . - bare_loop");
#endif

static NOINLINE void decoy(void)
{
	puts("never called");
}

int main(void)
{
	void *frame[2] = { NULL, (char *)decoy + 1 };
	const int64_t end = cpu_ns() + 50 * MS;

	while (cpu_ns() < end)
		bare_loop(1000000, frame);
	return 0;
}
