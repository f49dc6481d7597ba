/* Two functions with the same code, for a linker to fold. */
#include "workload.h"

NOINLINE void close_account(void)
{
	burn(100000);
}

NOINLINE void count_visit(void)
{
	burn(100000);
}

int main(void)
{
	for (int i = 0; i < 10; i++)
		close_account();
	for (int i = 0; i < 1000; i++)
		count_visit();
	return 0;
}
