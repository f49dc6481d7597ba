/* Of two OpenMP threads one sleeps, and the other waits for it at the closing barrier. */
#include <omp.h>

#include "workload.h"

int main(void)
{
#pragma omp parallel num_threads(2)
	if (omp_get_thread_num() == 0)
		sleep_ms(300);
	return 0;
}
