#include "record/inject/mpi_trace.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/inject/marks_writer.h"
#include "record/inject/mpi_traffic.h"

#define THREAD_MULTIPLE 3
/* With more requests than this in a call, their copies go on the heap. */
#define FEW_REQUESTS 8
/* Tests that fail in a row are one wait. A gap longer than this is work, and no part of it. */
#define POLLING_GAP_US 5

#define SPEC(name, call_kind, ...) [CALL_##name] = { .kind = call_kind, __VA_ARGS__ },

static const struct call_spec specs[MPI_CALL_COUNT] = { MPI_CALLS(SPEC, SPEC) };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_tracing, has_threads;
static pid_t traced_pid;
static struct comm world;
static uint64_t polling_gap;

/* The library makes calls of its own, and MPI_NAME may be another tool's that calls PMPI_NAME. */
THREAD_LOCAL bool is_inside;
THREAD_LOCAL uint64_t first_poll, last_poll;

static void lock(void)
{
	if (has_threads)
		pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
	if (has_threads)
		pthread_mutex_unlock(&mutex);
}

static int pass_on(const struct entry *entry, const word *a)
{
	return entry->next(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
			   a[11]);
}

static void find_next(struct entry *entry)
{
	__atomic_store_n(&entry->next, (mpi_function *)library_symbol(entry->symbol),
			 __ATOMIC_RELAXED);
	if (entry->next)
		return;
	/* It took our definition as a sign that its library has the call. */
	(void)fprintf(stderr,
		      "unspool: the app called %s, which no library of its own has; record it "
		      "without --trace mpi\n",
		      entry->symbol);
	_exit(127);
}

/* The rate of the clock is measured over MPI_Init. */
static void begin_tracing(const struct timing *timing, int64_t length_ns)
{
	const double per_us = 1000.0 * (double)(timing->end - timing->start) / (double)length_ns;
	int level = THREAD_MULTIPLE;

	if (!library_identify()) {
		write_call(&(struct mark_call){ .op = OP_UNKNOWN_LIBRARY }, NULL);
		return;
	}
	mpi.query_thread(&level);
	has_threads = level == THREAD_MULTIPLE;
	polling_gap = (uint64_t)(POLLING_GAP_US * per_us);
	world = comm_of(mpi.world);
	traffic_open(world.rank);
	ledger_open((struct mpi_world){ world.rank, world.size }, timing->start, per_us);
	ledger_add_call(timing);
	traced_pid = getpid();
	is_tracing = true;
}

static int initialize(const struct entry *entry, const word *arguments)
{
	struct timing timing = { .call = entry->call };
	int64_t start_ns;
	int rc;

	if (!writer_is_connected())
		writer_connect(MPI_ARENA_VARIABLE);
	if (!writer_is_connected())
		return pass_on(entry, arguments);
	start_ns = clock_ns(CLOCK_MONOTONIC);
	timing.start = writer_now(true);
	rc = pass_on(entry, arguments);
	timing.end = writer_now(true);
	if (rc == 0)
		begin_tracing(&timing, clock_ns(CLOCK_MONOTONIC) - start_ns + 1);
	return rc;
}

/* For a rank that exits without MPI_Finalize. A forked child has only a copy of the counts. */
static __attribute__((destructor)) void flush_at_exit(void)
{
	if (is_tracing && getpid() == traced_pid && pthread_mutex_trylock(&mutex) == 0) {
		ledger_flush();
		pthread_mutex_unlock(&mutex);
	}
}

static void finalize(const struct timing *timing)
{
	traffic_meet(&world, timing);
	ledger_add_call(timing);
	ledger_flush();
	write_call(&(struct mark_call){ .op = OP_FINALIZED }, NULL);
	is_tracing = false;
}

/* What must be done while the handles are still valid, or while the process still is. */
static void prepare(struct call *call)
{
	lock();
	if (call->request_count)
		traffic_copy_requests(call);
	else if (call->spec->kind != FORGET_COMM)
		ledger_flush();
	else if (argument(call, 1))
		comm_set_origin(handle_at(argument(call, 1), 0), 0);
	unlock();
}

static void conclude(struct call *call, int rc)
{
	struct timing *timing = &call->timing;
	const bool is_poll = call->spec->flag;
	const bool is_done = rc == 0 && (!is_poll || int_behind(call, call->spec->flag));

	if (!is_poll || !last_poll)
		first_poll = timing->start;
	else if (timing->start > last_poll + polling_gap)
		first_poll += timing->start - last_poll;
	timing->waited_from = first_poll;
	last_poll = is_poll && !is_done ? timing->end : 0;
	lock();
	if (is_done && call->spec->kind == FINALIZE) {
		finalize(timing);
	} else {
		if (is_done)
			traffic_account(call);
		ledger_add_call(timing);
	}
	unlock();
}

static int count_requests(const struct call *call)
{
	const struct call_spec *spec = call->spec;
	const int count = spec->requests ? (int)argument(call, spec->requests) : 1;

	return spec->kind >= COMPLETE_ALL && spec->kind <= FORGET_REQUEST && count > 0 &&
			       argument(call, spec->request)
		       ? count
		       : 0;
}

static int trace(const struct entry *entry, word *arguments, const void *site)
{
	const struct call_spec *spec = &specs[entry->call];
	struct request few_requests[FEW_REQUESTS];
	union status few_statuses[FEW_REQUESTS], *statuses = few_statuses;
	struct call call = { .spec = spec,
			     .arguments = arguments,
			     .is_large = entry->is_large,
			     .timing = { .site = (uint32_t)(uintptr_t)site, .call = entry->call },
			     .requests = few_requests };
	int rc, saved_errno;

	call.request_count = count_requests(&call);
	if (call.request_count > FEW_REQUESTS) {
		call.requests = malloc((size_t)call.request_count *
				       (sizeof(*call.requests) + sizeof(*statuses)));
		if (!call.requests)
			return pass_on(entry, arguments);
		statuses = (union status *)(call.requests + call.request_count);
	}
	if (spec->status && argument(&call, spec->status) == mpi.no_status)
		arguments[spec->status - 1] = (word)statuses;
	if (call.request_count || spec->kind == FORGET_COMM || spec->kind == ABORT ||
	    spec->kind == FINALIZE)
		prepare(&call);
	call.timing.start = writer_now(false);
	rc = pass_on(entry, arguments);
	call.timing.end = writer_now(false);
	saved_errno = errno;
	conclude(&call, rc);
	if (call.requests != few_requests)
		free(call.requests);
	errno = saved_errno;
	return rc;
}

int trace_call(struct entry *entry, word arguments[MAX_ARGUMENTS], const void *site)
{
	int rc;

	if (!__atomic_load_n(&entry->next, __ATOMIC_RELAXED))
		find_next(entry);
	if (is_inside || (!is_tracing && specs[entry->call].kind != INIT))
		return pass_on(entry, arguments);
	is_inside = true;
	rc = is_tracing ? trace(entry, arguments, site) : initialize(entry, arguments);
	is_inside = false;
	return rc;
}
