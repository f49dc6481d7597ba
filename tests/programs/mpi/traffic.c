/*
 * Three ranks make calls of every shape. Each prints what it knows that it did, as lines of
 * "call RANK NAME COUNT BYTES" and "pair RANK PEER COUNT BYTES", to be summed.
 */
#include "workload.h"

/* Only mpicc knows where the header is, and the linter does without. */
#if __has_include(<mpi.h>)
#include <mpi.h>

#define RANKS 3
#define THREADS 3
#define MANY 40
#define WORLD MPI_COMM_WORLD

/* Makes the call, and says so. */
#define CALL(bytes, name, ...) (MUST(name(__VA_ARGS__) == MPI_SUCCESS), say(#name, 1, bytes))

static int rank, next, previous;
static int out[4096], in[4096];
static FILE *log_file;

static void say(const char *name, long count, long bytes)
{
	fprintf(log_file, "call %d %s %ld %ld\n", rank, name, count, bytes);
}

static void sent(int peer, long count, long bytes)
{
	fprintf(log_file, "pair %d %d %ld %ld\n", rank, peer, count, bytes);
}

static void send_and_receive(void)
{
	MPI_Request requests[2 * MANY];
	MPI_Datatype triple;
	MPI_Message message;
	MPI_Status status;

	/* A receive counts what came, and not the room that it had. */
	CALL(40, MPI_Irecv, in, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests);
	CALL(40, MPI_Ssend, out, 10, MPI_INT, next, 1, WORLD);
	CALL(0, MPI_Wait, requests, &status);
	MUST(status.MPI_SOURCE == previous && status.MPI_TAG == 1);
	sent(next, 1, 40);
	CALL(0, MPI_Barrier, WORLD);

	MPI_Type_vector(3, 1, 2, MPI_INT, &triple);
	MPI_Type_commit(&triple);
	CALL(120, MPI_Sendrecv, out, 5, triple, previous, 2, in, 99, MPI_INT, next, 2, WORLD,
	     MPI_STATUS_IGNORE);
	sent(previous, 1, 60);
	CALL(0, MPI_Send, out, 10, MPI_INT, MPI_PROC_NULL, 0, WORLD);
	CALL(0, MPI_Recv, in, 10, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);

	for (int i = 0; i < MANY; i++) {
		CALL(4 * i, MPI_Irecv, in + 64 * i, 64, MPI_INT, previous, i, WORLD, &requests[i]);
		CALL(4 * i, MPI_Isend, out, i, MPI_INT, next, i, WORLD, &requests[MANY + i]);
		sent(next, 1, 4 * i);
	}
	CALL(0, MPI_Waitall, MANY, requests + MANY / 2, MPI_STATUSES_IGNORE);
	for (int i = 0, index; i < MANY / 2; i++)
		CALL(0, MPI_Waitany, 2 * MANY, requests, &index, MPI_STATUS_IGNORE);
	for (int done = 0, indexes[2 * MANY]; done != MPI_UNDEFINED;)
		CALL(0, MPI_Testsome, 2 * MANY, requests, &done, indexes, MPI_STATUSES_IGNORE);

	CALL(28, MPI_Isend, out, 7, MPI_INT, next, 3, WORLD, requests);
	CALL(0, MPI_Probe, previous, 3, WORLD, &status);
	CALL(0, MPI_Mprobe, previous, 3, WORLD, &message, &status);
	CALL(28, MPI_Mrecv, in, 7, MPI_INT, &message, &status);
	CALL(0, MPI_Wait, requests, MPI_STATUS_IGNORE);
	sent(next, 1, 28);

	CALL(0, MPI_Irecv, in, 100, MPI_INT, previous, 999, WORLD, requests);
	MPI_Cancel(requests);
	CALL(0, MPI_Wait, requests, MPI_STATUS_IGNORE);

	CALL(0, MPI_Recv_init, in, 100, MPI_INT, previous, 4, WORLD, &requests[0]);
	CALL(0, MPI_Send_init, out, 6, MPI_INT, next, 4, WORLD, &requests[1]);
	for (int i = 0; i < 5; i++) {
		CALL(48, MPI_Startall, 2, requests);
		CALL(0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
		sent(next, 1, 24);
	}
	CALL(0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
	CALL(0, MPI_Request_free, &requests[0]);
	CALL(0, MPI_Request_free, &requests[1]);
}

/* A collective's bytes are the rank's own part. Arguments that do not count are not valid. */
static void collectives(void)
{
	const int counts[RANKS] = { 1, 2, 3 }, own[RANKS] = { rank + 1, rank + 1, rank + 1 };
	const int places[RANKS] = { 0, 8, 16 };
	MPI_Request request;

	CALL(20, MPI_Bcast, out, 5, MPI_INT, 1, WORLD);
	CALL(16, MPI_Allreduce, MPI_IN_PLACE, in, 2, MPI_DOUBLE, MPI_SUM, WORLD);
	CALL(12, MPI_Reduce, out, in, 3, MPI_INT, MPI_SUM, 2, WORLD);
	CALL(8, MPI_Allgather, MPI_IN_PLACE, 77, MPI_DATATYPE_NULL, in, 2, MPI_INT, WORLD);
	CALL(4 * 4 * RANKS, MPI_Alltoall, out, 4, MPI_INT, in, 4, MPI_INT, WORLD);
	CALL(24, MPI_Alltoallv, out, counts, places, MPI_INT, in, own, places, MPI_INT, WORLD);
	CALL(24, MPI_Reduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
	CALL(4 * own[0], MPI_Gatherv, rank ? (void *)out : MPI_IN_PLACE, own[0], MPI_INT, in,
	     rank ? NULL : counts, places, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
	CALL(4 * own[0], MPI_Scatterv, out, rank ? NULL : counts, places,
	     rank ? MPI_DATATYPE_NULL : MPI_INT, in, own[0], MPI_INT, 0, WORLD);
	CALL(36, MPI_Iallreduce, out, in, 9, MPI_INT, MPI_SUM, WORLD, &request);
	for (int is_done = 0; !is_done;)
		CALL(0, MPI_Test, &request, &is_done, MPI_STATUS_IGNORE);
}

/* Pairs are by the ranks of MPI_COMM_WORLD, whatever the communicator calls them. */
static void communicators(void)
{
	MPI_Comm reversed, side, bridge;

	CALL(0, MPI_Comm_split, WORLD, 0, -rank, &reversed);
	CALL(24, MPI_Sendrecv_replace, out, 3, MPI_INT, RANKS - 1 - next, 0, RANKS - 1 - previous,
	     0, reversed, MPI_STATUS_IGNORE);
	sent(next, 1, 12);
	CALL(0, MPI_Comm_free, &reversed);

	CALL(0, MPI_Comm_split, WORLD, rank == 0, rank, &side);
	CALL(0, MPI_Intercomm_create, side, 0, WORLD, rank == 0, 5, &bridge);
	if (rank == 0) {
		CALL(44, MPI_Send, out, 11, MPI_INT, 1, 0, bridge);
		sent(2, 1, 44);
	} else if (rank == 2) {
		CALL(44, MPI_Recv, in, 11, MPI_INT, 0, 0, bridge, MPI_STATUS_IGNORE);
	}
	CALL(rank ? 8 : 0, MPI_Gather, out, 2, rank ? MPI_INT : MPI_DATATYPE_NULL, in, 2, MPI_INT,
	     rank ? 0 : MPI_ROOT, bridge);
}

static void *exchange_in_thread(void *comm)
{
	for (int i = 0; i < 10; i++) {
		MPI_Request requests[2];
		int number;

		CALL(4, MPI_Irecv, &number, 1, MPI_INT, previous, 0, *(MPI_Comm *)comm, requests);
		CALL(4, MPI_Isend, &i, 1, MPI_INT, next, 0, *(MPI_Comm *)comm, requests + 1);
		CALL(0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
		sent(next, 1, 4);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];
	MPI_Comm comms[THREADS];
	char name[32];
	int level;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	MUST(level == MPI_THREAD_MULTIPLE);
	MPI_Comm_rank(WORLD, &rank);
	next = (rank + 1) % RANKS;
	previous = (rank + RANKS - 1) % RANKS;
	snprintf(name, sizeof(name), "traffic-%d.txt", rank);
	MUST((log_file = fopen(name, "w")));
	say("MPI_Init_thread", 1, 0);
	send_and_receive();
	collectives();
	communicators();
	for (int i = 0; i < THREADS; i++)
		CALL(0, MPI_Comm_dup, WORLD, &comms[i]);
	for (int i = 0; i < THREADS; i++)
		threads[i] = start_thread(exchange_in_thread, &comms[i]);
	for (int i = 0; i < THREADS; i++)
		join_thread(threads[i]);
	CALL(0, MPI_Finalize, );
	return fclose(log_file);
}
#endif
