/* A parallel region with an even loop and then an uneven one. With an argument, all is even. */
#include "workload.h"

#define ROWS 200

/* Even in CPU time: equal counts are not, where one CPU is slower than the other. */
static void share_evenly(void)
{
	for (int step = 0; step < 4; step++) {
#pragma omp parallel for num_threads(2) schedule(static)
		for (long row = 0; row < ROWS / 4; row++)
			spin_ms(2);
	}
}

int main(int argc, char **argv)
{
	(void)argv;
	if (argc > 1) {
		share_evenly();
		return 0;
	}
	for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2)
		{
#pragma omp for schedule(static)
			for (long row = 0; row < ROWS; row++)
				for (volatile long i = 0; i < 200000; i++) /* the even loop */
					;
#pragma omp for schedule(static)
			for (long row = 0; row < ROWS; row++)
				for (volatile long i = 25 * row * row; i > 0; i--) /* uneven */
					;
		}
	}
	return 0;
}
