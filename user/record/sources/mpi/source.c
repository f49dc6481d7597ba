/* --trace mpi: preloads a library that stands in for the MPI calls, and reads what it writes. */
#include "record/core/source.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/inject/mpi_records.h"
#include "record/launch/injected_library.h"
#include "record/launch/startup.h"
#include "record/sources/arena/arena.h"
#include "record/sources/mpi/sink.h"

#define POLL_NS (100 * NS_PER_MS)

static int plan(void *state, struct source_plan *plan, struct error *err)
{
	struct mpi_sink *sink = state;
	GPtrArray *environment = plan->config->environment;
	const char *preloaded = startup_variable(environment, "LD_PRELOAD");
	g_autofree char *library = NULL;
	int rc;

	if (!plan->config->trace_mpi)
		return SOURCE_IDLE;
	if (!plan->config->app)
		return fail(
			err, -EINVAL,
			"--trace mpi loads a library into the ranks as they start; give an app, "
			"as in 'mpirun -n 4 unspool collect --trace mpi ./app'");
	rc = injected_library_find(MPI_LIBRARY, plan->app_account, &library, err);
	if (rc)
		return rc;
	if (strpbrk(library, " :"))
		return fail(err, -EINVAL,
			    "LD_PRELOAD cannot name '%s'; install unspool under a path with no "
			    "space or colon",
			    library);
	rc = arena_create(0, MPI_ARENA_VARIABLE, plan->app_account, &sink->arena, err);
	if (rc)
		return rc;
	g_ptr_array_add(environment, arena_variable(sink->arena));
	/* A sanitizer's runtime must come first. Another MPI tool still reaches us, by PMPI. */
	g_ptr_array_add(environment,
			g_strconcat("LD_PRELOAD=", preloaded ?: "",
				    preloaded && *preloaded ? ":" : "", library, NULL));
	return SOURCE_ACTIVE;
}

static void start(void *state, struct recording *recording)
{
	struct mpi_sink *sink = state;
	const struct consumer consumer = mpi_sink_init(sink, recording);

	session_set(recording->writer, "trace_mpi", "1");
	arena_start(sink->arena, &consumer);
	injected_library_try(recording, MPI_LIBRARY);
}

static void ready(void *state)
{
	arena_open(((struct mpi_sink *)state)->arena);
}

/* Ranks keep every CPU busy, so each wake-up delays one. Nothing here needs to be read promptly. */
static int64_t poll_arena(void *state)
{
	return arena_poll(((struct mpi_sink *)state)->arena) == 1 ? 1 : POLL_NS;
}

static void tick(void *state)
{
	struct mpi_sink *sink = state;

	arena_read(sink->arena, sink->recording->closing_ns ?: recording_now(sink->recording),
		   CALLS_PER_POLL);
	arena_tick(sink->arena);
	mpi_sink_write_losses(sink);
}

static void finish(void *state)
{
	struct mpi_sink *sink = state;

	arena_finish(sink->arena);
	mpi_sink_write_losses(sink);
	if (sink->has_unknown_library)
		log_warning("the MPI library is neither Open MPI nor of MPICH's family, so it ran "
			    "untraced; stacks still show the time in its calls");
	else if (!sink->has_ranks)
		log_warning(
			"no MPI call was traced: the app did not call MPI_Init, has MPI linked "
			"statically, or lost LD_PRELOAD; stacks still show the time in its calls");
}

static void clear(void *state)
{
	g_clear_pointer(&((struct mpi_sink *)state)->arena, arena_free);
}

const struct source mpi_source = {
	.state_size = sizeof(struct mpi_sink),
	.plan = plan,
	.start = start,
	.ready = ready,
	.poll = poll_arena,
	.tick = tick,
	.finish = finish,
	.clear = clear,
};
