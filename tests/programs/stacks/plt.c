/*
 * Spends time in a PLT entry. A timer may never stop at its one instruction, so the entry is made
 * to take a page fault.
 */
#include <sys/mman.h>

#include "workload.h"

/* The first code of a program, just before its PLT. */
extern char _init[]; /* NOLINT */

/* Aligned to the largest page, so that the PLT is on an earlier one. */
static NOINLINE __attribute__((aligned(64 << 10))) void calls_library(void)
{
	static const char *volatile text = "a";
	char *const plt_page = _init - (uintptr_t)_init % (uintptr_t)getpagesize();
	const int64_t end = cpu_ns() + 100 * MS;

	while (cpu_ns() < end) {
		MUST(madvise(plt_page, 1, MADV_DONTNEED) == 0);
		MUST(strlen(text) == 1);
	}
}

int main(void)
{
	calls_library();
	return 0;
}
