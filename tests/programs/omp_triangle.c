/* One parallel region with an even loop, and then one that is uneven unless there is an argument.
 */
#include "workload.h"

#define ROWS 200

int main(int argc, char **argv)
{
	(void)argv;
	for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2)
		{
#pragma omp for schedule(static)
			for (long row = 0; row < ROWS; row++)
				for (volatile long i = 0; i < 200000; i++) /* the even loop */
					;
#pragma omp for schedule(static)
			for (long row = 0; row < ROWS; row++)
				for (volatile long i = argc > 1 ? 200000 : 25 * row * row; i > 0;
				     i--) /* uneven */
					;
		}
	}
	return 0;
}
