/*
 * Ranks that work and then meet, with a known one late. Usage: late PATTERN MEETING [STEPS]
 * With MSTX_INJECTION_PATH set, each step is a range.
 */
#include "workload.h"

/* Only mpicc knows where the header is, and the linter does without. */
#if __has_include(<mpi.h>)
#include <mpi.h>
#include <signal.h>

#include "mstx/ms_tools_ext.h"

#define LARGE_BYTES (1 << 20)

static int rank, size;
static char sent[LARGE_BYTES], received[LARGE_BYTES];

/* spin_ns overshoots by more on a slower CPU, which would unbalance steps of 200 us. */
HELPER void compute(int64_t ns)
{
	const int64_t end = cpu_ns() + ns;

	for (int64_t left = ns; left > 0; left = end - cpu_ns())
		burn(1000 + left / 4);
}

static NOINLINE void solve(int64_t ns)
{
	compute(ns);
}

static NOINLINE void refine(int64_t ns)
{
	compute(ns);
}

static NOINLINE void read_input(int64_t ms)
{
	sleep_ms(ms);
}

static NOINLINE void work(const char *pattern, int step)
{
	if (strcmp(pattern, "io") == 0)
		read_input(rank == 1 ? 60 : 3);
	else if (strncmp(pattern, "fine", strlen("fine")) == 0)
		solve(200 * US);
	else
		solve(strcmp(pattern, "balanced") == 0 ? 30 * MS : 6 * MS);
	if (strcmp(pattern, "turns") == 0 && step % size == rank)
		refine(60 * MS);
	if (strcmp(pattern, "slow") == 0 && rank == 1)
		refine(40 * MS);
	if (strcmp(pattern, "fine-slow") == 0 && rank == 1)
		refine(600 * US);
	if (strcmp(pattern, "fine-turns") == 0 && step % size == rank)
		refine(1000 * US);
	if (strcmp(pattern, "dies") == 0 && rank == 1 && step == 5)
		raise(SIGKILL);
}

/* Each rank sends to the next, round a ring. */
static NOINLINE void pass_round(const char *meeting)
{
	const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
	MPI_Request requests[2];
	MPI_Status statuses[2];

	MPI_Irecv(received, LARGE_BYTES, MPI_BYTE, previous, 7, MPI_COMM_WORLD, &requests[0]);
	if (strcmp(meeting, "send") == 0) {
		MPI_Send(sent, LARGE_BYTES, MPI_BYTE, next, 7, MPI_COMM_WORLD);
		MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
		return;
	}
	MPI_Isend(sent, 8, MPI_BYTE, next, 7, MPI_COMM_WORLD, &requests[1]);
	if (strcmp(meeting, "waitall") == 0)
		MPI_Waitall(2, requests, statuses);
	for (int is_done = strcmp(meeting, "poll") != 0; !is_done;)
		MPI_Testall(2, requests, &is_done, statuses);
}

static NOINLINE void meet(const char *meeting)
{
	MPI_Request request;
	int sum;

	if (strcmp(meeting, "allreduce") == 0) {
		MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	} else if (strcmp(meeting, "bcast") == 0) {
		MPI_Bcast(sent, 8, MPI_BYTE, 1, MPI_COMM_WORLD);
	} else if (strcmp(meeting, "ibarrier") == 0) {
		MPI_Ibarrier(MPI_COMM_WORLD, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	} else {
		pass_round(meeting);
	}
}

int main(int argc, char **argv)
{
	MUST(argc >= 3);
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	for (int step = 0; step < argument(argc, argv, 3, 12); step++) {
		const mstxRangeId range = mstxRangeStartA("step", NULL);

		work(argv[1], step);
		meet(argv[2]);
		mstxRangeEnd(range);
	}
	MPI_Finalize();
	return 0;
}
#endif
