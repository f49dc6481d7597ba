/* With LD_BIND_NOT set, spends its time in the dynamic linker's resolver. */
#include "workload.h"

static NOINLINE void calls_library(void)
{
	static const char *volatile text = "a";
	const int64_t end = cpu_ns() + 400 * MS;

	while (cpu_ns() < end)
		for (int i = 0; i < 1000; i++)
			MUST(strlen(text) == 1);
}

int main(void)
{
	calls_library();
	return 0;
}
