#include "record/backends/tasks/task_events.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "record/backends/tasks/perf_ring.h"
#include "record/backends/tasks/proc_tasks.h"
#include "record/core/perf_records.h"
#include "record/keeper/privileges.h"

#define MAX_LISTINGS 4

struct task_events {
	GArray *rings;	     /* of struct perf_ring */
	GHashTable *indexes; /* perf's id of an event to its index in the plan, if not 0 */
	GArray *fds;	     /* of int */
	GArray *threads;     /* of struct task_id */
};

/* A buffer belongs to an idle event on the collector, so that it outlasts every traced thread. */
static int open_rings(struct recording *recording, struct task_events *events, size_t ring_bytes)
{
	for (int cpu = 0; cpu < CPU_MASK_WORDS * 64; cpu++) {
		struct task_watch watch = { .tid = getpid(),
					    .cpu = cpu,
					    .only_holds_buffer = true };
		struct perf_ring made;
		int fd;
		int rc;

		if (!has_cpu(recording->online_cpus, (size_t)cpu))
			continue;
		fd = keeper_watch_task(recording->keeper, &watch);
		if (fd < 0)
			return fd;
		rc = perf_ring_map(&made, fd, cpu, ring_bytes);
		made.has_ids = recording->plan->kind != KEEPER_GRANTED;
		g_array_append_val(events->rings, made);
		if (rc)
			return -ENOMEM;
		recording_watch(recording, fd);
	}
	return 0;
}

static int watch_thread(struct recording *recording, struct task_events *events, pid_t tid)
{
	const struct attach_plan *plan = recording->plan;
	unsigned int kinds = plan->kind == KEEPER_GRANTED ? 1 : plan->event_count;

	for (guint i = 0; i < events->rings->len * kinds; i++) {
		const struct perf_ring *to =
			&g_array_index(events->rings, struct perf_ring, i / kinds);
		struct task_watch watch = { .tid = tid,
					    .cpu = to->cpu,
					    .event = i % kinds,
					    .from_exec =
						    plan->settings.target_kind == TARGET_LAUNCH };
		int fd = keeper_watch_task(recording->keeper, &watch);
		uint64_t id;

		if (fd < 0)
			return fd;
		g_array_append_val(events->fds, fd);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, to->fd) ||
		    ioctl(fd, PERF_EVENT_IOC_ID, &id))
			return -errno;
		if (watch.event)
			g_hash_table_insert(events->indexes, GSIZE_TO_POINTER(id),
					    GUINT_TO_POINTER(watch.event));
	}
	return 0;
}

static bool is_named_target(const struct attach_plan *plan, pid_t pid)
{
	for (unsigned int i = 0; i < plan->pid_count; i++) {
		if (plan->pids[i] == pid)
			return true;
	}
	return false;
}

static void note_inheritors(void *known, const struct event_header *event,
			    size_t size G_GNUC_UNUSED)
{
	const struct perf_task *record = (const void *)(event + 1);

	if (record->header.type == PERF_RECORD_FORK)
		g_hash_table_add(known, GUINT_TO_POINTER(record->tid));
}

/* Returns how many threads were new. */
static int watch_new_threads(struct recording *recording, struct task_events *events,
			     struct process_family *family, GHashTable *known)
{
	g_autoptr(GArray) threads = family_threads(family);
	guint before = events->threads->len;

	/*
	 * A thread that a watched one has started inherits its events, and must not get them twice.
	 */
	task_events_drain(events, recording->queue);
	queue_peek(recording->queue, note_inheritors, known);
	for (guint i = 0; i < threads->len; i++) {
		struct task_id task = g_array_index(threads, struct task_id, i);
		int rc;

		if (!g_hash_table_add(known, GINT_TO_POINTER(task.tid)))
			continue;
		rc = watch_thread(recording, events, task.tid);
		if (rc == -EACCES && !is_named_target(recording->plan, task.pid))
			recording_count_loss(
				recording, "threads_denied", 1,
				"these threads of child processes are not yours to trace; see `unspool doctor`");
		else if (rc == 0)
			g_array_append_val(events->threads, task);
		else if (rc != -ESRCH)
			return rc;
	}
	return (int)(events->threads->len - before);
}

static int explain(int rc, struct error *err)
{
	if (rc == -EACCES || rc == -EPERM)
		return fail(err, rc,
			    "that process is not yours to trace without more capabilities; %s",
			    privileges_remedy());
	if (rc == -ENOENT || rc == -EOPNOTSUPP)
		return fail(err, rc, "this machine cannot sample on that event; leave out -e");
	return fail(err, rc, "cannot open perf events: %s; raise `ulimit -n` and `ulimit -l`",
		    strerror(-rc));
}

int task_events_open(struct recording *recording, size_t ring_bytes, struct task_events **events,
		     struct error *err)
{
	struct process_family *family =
		family_new(recording->plan->pids, recording->plan->pid_count);
	g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
	struct task_events *made = g_new(struct task_events, 1);
	int rc;

	made->rings = g_array_new(FALSE, FALSE, sizeof(struct perf_ring));
	made->indexes = g_hash_table_new(NULL, NULL);
	made->fds = g_array_new(FALSE, FALSE, sizeof(int));
	made->threads = g_array_new(FALSE, FALSE, sizeof(struct task_id));
	*events = made;
	rc = open_rings(recording, made, ring_bytes) ?: 1;
	for (int listing = 0; listing < MAX_LISTINGS && rc > 0; listing++)
		rc = watch_new_threads(recording, made, family, known);
	family_free(family);
	return rc < 0 ? explain(rc, err) : 0;
}

int task_events_add(struct recording *recording, struct task_events *events, pid_t tid,
		    struct error *err)
{
	int rc = watch_thread(recording, events, tid);

	return rc ? explain(rc, err) : 0;
}

const GArray *task_events_first_threads(const struct task_events *events)
{
	return events->threads;
}

unsigned int task_events_index(const struct task_events *events, uint64_t id)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(events->indexes, GSIZE_TO_POINTER(id)));
}

void task_events_drain(struct task_events *events, struct event_queue *queue)
{
	for (guint i = 0; i < events->rings->len; i++)
		perf_ring_drain(&g_array_index(events->rings, struct perf_ring, i), queue);
}

void task_events_close(struct task_events *events)
{
	if (!events)
		return;
	for (guint i = 0; i < events->fds->len; i++)
		close(g_array_index(events->fds, int, i));
	for (guint i = 0; i < events->rings->len; i++)
		perf_ring_close(&g_array_index(events->rings, struct perf_ring, i));
	g_array_unref(events->rings);
	g_hash_table_destroy(events->indexes);
	g_array_unref(events->fds);
	g_array_unref(events->threads);
	g_free(events);
}
