/* Ranks that compute and then meet, of which rank 2 has more to do. The others spin meanwhile. */
#include "workload.h"

/* Only mpicc knows where the header is, and the linter does without. */
#if __has_include(<mpi.h>)
#include <mpi.h>

static NOINLINE void relax_grid(void)
{
	spin_ms(20);
}

static NOINLINE void refine_mesh(int64_t ms)
{
	spin_ms(ms);
}

int main(int argc, char **argv)
{
	int rank, sum;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int step = 0; step < 5; step++) {
		relax_grid();
		refine_mesh(rank == 2 ? 70 : 5);
		MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	}
	MPI_Finalize();
	return 0;
}
#endif
