/* Prints the ns that an MPI call takes when there is nothing to wait for. Usage: cost ROUNDS */
#include "workload.h"

/* Only mpicc knows where the header is, and the linter does without. */
#if __has_include(<mpi.h>)
#include <mpi.h>

int main(int argc, char **argv)
{
	const long rounds = argument(argc, argv, 1, 1000000);
	double sent = 1, received;
	int64_t start_ns;

	MPI_Init(&argc, &argv);
	start_ns = cpu_ns();
	for (long i = 0; i < rounds; i++) {
		MPI_Request request;

		MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
		MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		MPI_Allreduce(&sent, &received, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	truth("call_ps", (cpu_ns() - start_ns) * 1000 / (4 * rounds));
	return MPI_Finalize();
}
#endif
