#include "record/collector/stages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/each.h"
#include "record/collector/description.h"
#include "record/core/source.h"
#include "record/stacks/preload.h"
#include "record/threads/lifecycle.h"

/* The time before the first thread was followed is start-up, and no part of the recording. */
static void begin_span(struct recording *recording)
{
	recording->start_ns = recording_now(recording);
	FOR_EACH_VALUE (const struct thread, thread, recording->threads.by_id)
		recording->start_ns = MIN(recording->start_ns, thread->start_ns);
	session_set(recording->writer, "start_ns", "%" PRId64,
		    recording_time(recording, recording->start_ns));
}

int recording_start(struct recording *recording, struct error *err)
{
	const struct stacks_setup setup = { .writer = recording->writer,
					    .keeper = recording->keeper,
					    .preload = recording->preload,
					    .depth = (unsigned int)recording->config->depth,
					    .symbol_path = recording->config->symbol_path };
	int rc;

	recording->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (recording->epoll_fd < 0)
		return fail(err, -errno, "cannot wait for events: %s; raise `ulimit -n`",
			    strerror(errno));
	clocks_init(&recording->clocks);
	threads_init(&recording->threads);
	recording->queue = queue_new();
	read_online_cpus(recording->online_cpus);
	recording->start_ns = recording_now(recording);
	describe_recording(recording);

	rc = stacks_new(&setup, &recording->stacks, err);
	if (rc)
		return rc;
	if (recording->config->mode == MODE_WRAP && recording->config->startup_files)
		stacks_expect(recording->stacks, recording->config->startup_files);
	sources_start(recording);
	if (recording->backend)
		rc = recording->backend->start(recording, err);
	keeper_end_setup(recording->keeper);
	if (rc)
		return rc;
	sources_ready(recording);
	begin_span(recording);
	sources_poll(recording, 0);
	return session_flush(recording->writer, err);
}

/* Without a descriptor, much fails that is blamed on something else, or on nothing. */
static void check_descriptors(struct recording *recording)
{
	int spare = fcntl(recording->epoll_fd, F_DUPFD_CLOEXEC, 0);
	struct error why;

	if (spare >= 0)
		close(spare);
	if (recording->has_lacked_descriptors ||
	    (spare >= 0 && !keeper_has_lacked_descriptors(recording->keeper)))
		return;
	recording->has_lacked_descriptors = true;
	error_set(&why,
		  "unspool ran out of descriptors, so probes, names or stacks may be missing");
	error_name_limit(&why, -EMFILE);
	recording_count_loss(recording, "descriptors", 1, why.message);
}

static void take_totals(struct recording *recording)
{
	if (recording->backend)
		recording->backend->snapshot(recording);
	sources_tick(recording);
	check_descriptors(recording);
}

int recording_tick(struct recording *recording, bool ends_segment, struct error *err)
{
	int rc;

	take_totals(recording);
	threads_write(recording);
	ends_segment |= session_segment_is_full(recording->writer);
	stacks_flush(recording->stacks, ends_segment);
	rc = session_flush(recording->writer, err);
	return !rc && ends_segment ? session_next_segment(recording->writer, err) : rc;
}

void recording_finish(struct recording *recording)
{
	recording->closing_ns = recording_now(recording);
	take_totals(recording);
	recording->end_ns = recording_now(recording);
	session_set(recording->writer, "end_ns", "%" PRId64,
		    recording_time(recording, recording->end_ns));
	/* Flush the totals first: if the disk is full, the sources' last records are dropped. */
	session_flush(recording->writer, &(struct error){ 0 });
	sources_finish(recording);
	session_set(recording->writer, "clamped_ns", "%" PRIu64, recording->threads.clamped_ns);
	threads_write(recording);
	stacks_flush(recording->stacks, true);
}

void recording_clear(struct recording *recording)
{
	if (recording->backend_state)
		recording->backend->free(g_steal_pointer(&recording->backend_state));
	g_clear_pointer(&recording->stacks, stacks_free);
	g_clear_pointer(&recording->preload, preload_free);
	threads_clear(&recording->threads);
	if (recording->queue)
		close(recording->epoll_fd);
	g_clear_pointer(&recording->queue, queue_free);
}
