/* Spends its time in the vDSO. */
#include "workload.h"

int main(void)
{
	while (cpu_ns() < 500 * MS) {
		for (int i = 0; i < 10000; i++)
			now_ns();
	}
	return 0;
}
