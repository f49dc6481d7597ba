/*
 * The MPI calls that are traced: X(name, kind, where its arguments are). LARGE is X for one that
 * MPI 4 also has as NAME_c, with 64-bit counts. See mpi_spec.h for the kinds and the fields.
 */
#pragma once

/* clang-format off */
#define SEND_ARGUMENTS .data = { 2, 3, ONCE }, .peer = 4, .comm = 6
#define SENDS(LARGE, name, nonblocking) \
	LARGE(name, SEND, SEND_ARGUMENTS) \
	LARGE(nonblocking, SEND, SEND_ARGUMENTS, .request = 7) \
	LARGE(name##_init, PLAN_SEND, SEND_ARGUMENTS, .request = 7)

/* A collective's request follows its communicator. */
#define COLLECTIVES(X, name, nonblocking, kind, comm_at, ...) \
	X(name, kind, .comm = (comm_at), __VA_ARGS__) \
	X(nonblocking, kind, .comm = (comm_at), .request = (comm_at) + 1, __VA_ARGS__)

#define MPI_CALLS(X, LARGE) \
	X(Init, INIT, ) \
	X(Init_thread, INIT, ) \
	X(Finalize, FINALIZE, ) \
	X(Abort, ABORT, ) \
	\
	SENDS(LARGE, Send, Isend) \
	SENDS(LARGE, Bsend, Ibsend) \
	SENDS(LARGE, Rsend, Irsend) \
	SENDS(LARGE, Ssend, Issend) \
	LARGE(Recv, RECEIVE, .source = 4, .comm = 6, .status = 7) \
	LARGE(Irecv, RECEIVE, .source = 4, .comm = 6, .request = 7) \
	LARGE(Recv_init, PLAN_RECEIVE, .source = 4, .comm = 6, .request = 7) \
	LARGE(Sendrecv, EXCHANGE, .data = { 2, 3, ONCE }, .peer = 4, .source = 9, .comm = 11, .status = 12) \
	LARGE(Isendrecv, EXCHANGE, .data = { 2, 3, ONCE }, .peer = 4, .source = 9, .comm = 11, .request = 12) \
	LARGE(Sendrecv_replace, EXCHANGE, .data = { 2, 3, ONCE }, .peer = 4, .source = 6, .comm = 8, .status = 9) \
	LARGE(Isendrecv_replace, EXCHANGE, .data = { 2, 3, ONCE }, .peer = 4, .source = 6, .comm = 8, .request = 9) \
	X(Probe, PEEK, .comm = 3, .status = 4) \
	X(Iprobe, PEEK, .comm = 3, .flag = 4, .status = 5) \
	X(Mprobe, MATCH, .comm = 3, .status = 5) \
	X(Improbe, MATCH, .comm = 3, .flag = 4, .status = 6) \
	LARGE(Mrecv, FETCH, .status = 5) \
	LARGE(Imrecv, FETCH, .request = 5) \
	\
	X(Start, START, .request = 1) \
	X(Startall, START, .requests = 1, .request = 2) \
	X(Request_free, FORGET_REQUEST, .request = 1) \
	X(Wait, COMPLETE_ALL, .request = 1, .status = 2) \
	X(Test, COMPLETE_ALL, .request = 1, .flag = 2, .status = 3) \
	X(Waitall, COMPLETE_ALL, .requests = 1, .request = 2, .status = 3) \
	X(Testall, COMPLETE_ALL, .requests = 1, .request = 2, .flag = 3, .status = 4) \
	X(Waitany, COMPLETE_ANY, .requests = 1, .request = 2, .status = 4) \
	X(Testany, COMPLETE_ANY, .requests = 1, .request = 2, .flag = 4, .status = 5) \
	X(Waitsome, COMPLETE_SOME, .requests = 1, .request = 2, .status = 5) \
	X(Testsome, COMPLETE_SOME, .requests = 1, .request = 2, .flag = 3, .status = 5) \
	\
	COLLECTIVES(X, Barrier, Ibarrier, ALL_MEET, 1, ) \
	COLLECTIVES(LARGE, Allreduce, Iallreduce, ALL_MEET, 6, .data = { 3, 4, ONCE }) \
	COLLECTIVES(LARGE, Allgather, Iallgather, ALL_MEET, 7, .data = { 2, 3, ONCE }, .in_place = { 5, 6, ONCE }) \
	COLLECTIVES(LARGE, Alltoall, Ialltoall, ALL_MEET, 7, .data = { 2, 3, TO_EACH }, .in_place = { 5, 6, TO_EACH }) \
	COLLECTIVES(LARGE, Bcast, Ibcast, SOME_MEET, 5, .root = 4, .data = { 2, 3, ONCE }) \
	COLLECTIVES(LARGE, Reduce, Ireduce, SOME_MEET, 7, .root = 6, .data = { 3, 4, ONCE }) \
	COLLECTIVES(LARGE, Scan, Iscan, SOME_MEET, 6, .data = { 3, 4, ONCE }) \
	COLLECTIVES(LARGE, Exscan, Iexscan, SOME_MEET, 6, .data = { 3, 4, ONCE }) \
	COLLECTIVES(LARGE, Reduce_scatter, Ireduce_scatter, SOME_MEET, 6, .data = { 3, 4, BY_MEMBER }) \
	COLLECTIVES(LARGE, Reduce_scatter_block, Ireduce_scatter_block, SOME_MEET, 6, .data = { 3, 4, TO_EACH_MEMBER }) \
	COLLECTIVES(LARGE, Gather, Igather, SOME_MEET, 8, .root = 7, .data = { 2, 3, ONCE }, .in_place = { 5, 6, ONCE }) \
	COLLECTIVES(LARGE, Gatherv, Igatherv, SOME_MEET, 9, .root = 8, .data = { 2, 3, ONCE }, .in_place = { 5, 7, OWN_ENTRY }) \
	COLLECTIVES(LARGE, Scatter, Iscatter, SOME_MEET, 8, .root = 7, .buffer = 4, .data = { 5, 6, ONCE }, .in_place = { 2, 3, ONCE }) \
	COLLECTIVES(LARGE, Scatterv, Iscatterv, SOME_MEET, 9, .root = 8, .buffer = 5, .data = { 6, 7, ONCE }, .in_place = { 2, 4, OWN_ENTRY }) \
	COLLECTIVES(LARGE, Allgatherv, Iallgatherv, SOME_MEET, 8, .data = { 2, 3, ONCE }, .in_place = { 5, 7, OWN_ENTRY }) \
	COLLECTIVES(LARGE, Alltoallv, Ialltoallv, SOME_MEET, 9, .data = { 2, 4, BY_PEER }, .in_place = { 6, 8, BY_PEER }) \
	COLLECTIVES(LARGE, Alltoallw, Ialltoallw, SOME_MEET, 9, .data = { 2, 4, TYPED_BY_PEER }, .in_place = { 6, 8, TYPED_BY_PEER }) \
	COLLECTIVES(LARGE, Neighbor_allgather, Ineighbor_allgather, TIMED, 7, ) \
	COLLECTIVES(LARGE, Neighbor_allgatherv, Ineighbor_allgatherv, TIMED, 8, ) \
	COLLECTIVES(LARGE, Neighbor_alltoall, Ineighbor_alltoall, TIMED, 7, ) \
	COLLECTIVES(LARGE, Neighbor_alltoallv, Ineighbor_alltoallv, TIMED, 9, ) \
	COLLECTIVES(LARGE, Neighbor_alltoallw, Ineighbor_alltoallw, TIMED, 9, ) \
	\
	X(Comm_dup, SOME_MEET, .comm = 1, .made = 2) \
	X(Comm_idup, SOME_MEET, .comm = 1, .made = 2, .request = 3) \
	X(Comm_dup_with_info, SOME_MEET, .comm = 1, .made = 3) \
	X(Comm_create, SOME_MEET, .comm = 1, .made = 3) \
	X(Comm_split, SOME_MEET, .comm = 1, .made = 4) \
	X(Comm_split_type, SOME_MEET, .comm = 1, .made = 5) \
	X(Cart_create, SOME_MEET, .comm = 1, .made = 6) \
	X(Cart_sub, SOME_MEET, .comm = 1, .made = 3) \
	X(Graph_create, SOME_MEET, .comm = 1, .made = 6) \
	X(Dist_graph_create, SOME_MEET, .comm = 1, .made = 9) \
	X(Dist_graph_create_adjacent, SOME_MEET, .comm = 1, .made = 10) \
	X(Intercomm_merge, SOME_MEET, .comm = 1, .made = 3) \
	X(Comm_create_group, TIMED, .made = 4) \
	X(Intercomm_create, TIMED, .made = 6) \
	X(Comm_free, FORGET_COMM, ) \
	X(Comm_disconnect, FORGET_COMM, ) \
	\
	LARGE(Put, TIMED, .data = { 2, 3, ONCE }) \
	LARGE(Get, TIMED, .data = { 2, 3, ONCE }) \
	LARGE(Accumulate, TIMED, .data = { 2, 3, ONCE }) \
	X(Win_fence, TIMED, ) \
	X(Win_start, TIMED, ) \
	X(Win_complete, TIMED, ) \
	X(Win_wait, TIMED, ) \
	X(Win_lock, TIMED, ) \
	X(Win_unlock, TIMED, ) \
	X(Win_unlock_all, TIMED, ) \
	X(Win_flush, TIMED, ) \
	X(Win_flush_all, TIMED, ) \
	X(File_open, TIMED, ) \
	X(File_close, TIMED, ) \
	X(File_sync, TIMED, ) \
	LARGE(File_read, TIMED, .data = { 3, 4, ONCE }) \
	LARGE(File_read_all, TIMED, .data = { 3, 4, ONCE }) \
	LARGE(File_read_at, TIMED, .data = { 4, 5, ONCE }) \
	LARGE(File_read_at_all, TIMED, .data = { 4, 5, ONCE }) \
	LARGE(File_write, TIMED, .data = { 3, 4, ONCE }) \
	LARGE(File_write_all, TIMED, .data = { 3, 4, ONCE }) \
	LARGE(File_write_at, TIMED, .data = { 4, 5, ONCE }) \
	LARGE(File_write_at_all, TIMED, .data = { 4, 5, ONCE })

#define CALL_NUMBER(name, ...) CALL_##name,

enum mpi_call {
	MPI_CALLS(CALL_NUMBER, CALL_NUMBER)
	MPI_CALL_COUNT
};
/* clang-format on */
