#include "record/threads/lifecycle.h"

#include <string.h>

#include "base/procfs.h"
#include "record/core/source.h"
#include "record/threads/records.h"

/* Marks that a thread left in shared memory may be read after its end. */
#define TICKS_KEPT_AFTER_END 2
#define MAX_ENVIRONMENT_BYTES (1 << 20)
#define NO_MAPPINGS_YET (-1)

void process_note_exec(struct recording *recording, struct process *process, const char *arguments,
		       size_t size, bool is_cut)
{
	size_t environment_size;
	g_autofree char *environment =
		procfs_read_fd(keeper_open_proc(recording->keeper, process->pid, "environ"),
			       MAX_ENVIRONMENT_BYTES, &environment_size);
	GString *line = g_string_new_len(arguments, (gssize)size);

	while (line->len && !line->str[line->len - 1])
		g_string_truncate(line, line->len - 1);
	for (size_t i = 0; i < line->len; i++) {
		if (!line->str[i])
			line->str[i] = ' ';
	}
	if (is_cut)
		g_string_append(line, "...");
	g_free(process->cmdline);
	process->cmdline = g_string_free(line, FALSE);
	/* Only the rank is kept of the environment. If that is unreadable, the parent's stays. */
	if (environment_size)
		process->rank = rank_from_block(environment, environment_size);
	process->written_in = 0;
}

void process_read_cmdline(struct recording *recording, struct process *process)
{
	size_t size;
	g_autofree char *line = procfs_read_fd(
		keeper_open_proc(recording->keeper, process->pid, "cmdline"), CMDLINE_BYTES, &size);

	process_note_exec(recording, process, line, MIN(size, CMDLINE_BYTES), size > CMDLINE_BYTES);
}

static struct process *add_process(struct recording *recording, pid_t pid, pid_t mappings_from)
{
	struct process *process = process_by_pid(&recording->threads, pid);

	if (process && process->live_threads)
		stacks_forget(recording->stacks, pid);
	process = threads_add_process(&recording->threads, pid);
	stacks_follow(recording->stacks, pid, process->id, mappings_from);
	return process;
}

void threads_expect_launch(struct recording *recording, pid_t pid)
{
	struct process *process = add_process(recording, pid, NO_MAPPINGS_YET);

	process->rank = recording->config->rank;
	sources_on_process(recording, process, NULL, PROCESS_LAUNCHED);
}

void threads_expect_attach(struct recording *recording, pid_t pid)
{
	struct process *process;

	if (process_by_pid(&recording->threads, pid))
		return;
	process = add_process(recording, pid, 0);
	process_read_cmdline(recording, process);
	sources_on_process(recording, process, NULL, PROCESS_FOUND);
}

static struct process *process_for(struct recording *recording,
				   const struct thread_identity *identity)
{
	struct process *process = process_by_pid(&recording->threads, (pid_t)identity->pid);
	const struct thread *creator = thread_by_id(&recording->threads, identity->creator);
	struct process *parent = creator && identity->is_forked ? creator->process : NULL;

	if (process && (!process->start_key || process->start_key == identity->process_start))
		return process;
	process = add_process(recording, (pid_t)identity->pid,
			      parent && parent->live_threads ? parent->pid : 0);
	if (parent) {
		process->cmdline = g_strdup(parent->cmdline);
		process->rank = parent->rank;
	} else {
		process_read_cmdline(recording, process);
	}
	sources_on_process(recording, process, parent, parent ? PROCESS_FORKED : PROCESS_FOUND);
	return process;
}

static struct thread *add_thread(struct recording *recording, const struct thread_event *event)
{
	const struct thread_identity *identity = &event->identity;
	struct process *process = process_for(recording, identity);
	struct thread *thread = threads_add(&recording->threads, process, event->header.thread,
					    (pid_t)identity->inner_tid);

	if (!process->start_key) {
		process->start_key = identity->process_start;
		process->ppid = (pid_t)identity->ppid;
		process->kernel_pid = identity->kernel_pid;
	}
	thread->tid = (pid_t)identity->tid;
	thread->creator_id = identity->creator;
	thread->start_ns = identity->start_ns;
	thread->ledger.until_ns = identity->start_ns;
	thread->ledger.minor_faults = identity->earlier_minor_faults;
	thread->ledger.major_faults = identity->earlier_major_faults;
	return thread;
}

static void take_name(char *kept, const char *seen, uint32_t *written_in)
{
	if (strncmp(kept, seen, THREAD_NAME_BYTES - 1) == 0)
		return;
	memcpy(kept, seen, THREAD_NAME_BYTES - 1);
	*written_in = 0;
}

struct thread *threads_update(struct recording *recording, const struct thread_event *event)
{
	struct thread *thread = thread_by_id(&recording->threads, event->header.thread);

	if (!thread)
		thread = add_thread(recording, event);
	if (thread->end_ns)
		return thread;
	take_name(thread->name, event->identity.name, &thread->written_in);
	take_name(thread->process->name, event->identity.process_name,
		  &thread->process->written_in);
	thread->join_address = event->identity.join_address;
	if (event->identity.join_address)
		g_hash_table_insert(thread->process->joinable,
				    GSIZE_TO_POINTER(event->identity.join_address),
				    GUINT_TO_POINTER(thread->id));
	return thread;
}

void thread_note_cgroups(const struct thread *thread, const struct cgroup_ids *ids)
{
	struct process *process = thread->process;

	/* Threads can be in different cgroups. The first thread's stands for the process. */
	if ((thread->tid != process->pid && process->cgroup_ids.unified) ||
	    memcmp(&process->cgroup_ids, ids, sizeof(*ids)) == 0)
		return;
	process->cgroup_ids = *ids;
	process->has_moved = true;
}

void thread_note_cpus(struct thread *thread, const struct thread_event *event)
{
	if (memcmp(thread->used_cpus, event->used_cpus, sizeof(thread->used_cpus)) == 0 &&
	    memcmp(thread->allowed_cpus, event->allowed_cpus, sizeof(thread->allowed_cpus)) == 0)
		return;
	memcpy(thread->used_cpus, event->used_cpus, sizeof(thread->used_cpus));
	memcpy(thread->allowed_cpus, event->allowed_cpus, sizeof(thread->allowed_cpus));
	thread->written_in = 0;
}

void thread_end(struct recording *recording, struct thread *thread, uint64_t time_ns,
		bool has_exited, bool is_replaced)
{
	struct process *process = thread->process;

	thread->end_ns = time_ns;
	thread->has_exited = has_exited;
	thread->written_in = 0;
	if (!has_exited)
		return;
	recording->threads.live--;
	if (--process->live_threads || is_replaced)
		return;
	sources_on_process(recording, process, NULL, PROCESS_ENDED);
	if (process_by_pid(&recording->threads, process->pid) == process)
		stacks_forget(recording->stacks, process->pid);
}

static void write_process(struct session_writer *writer, struct process *process)
{
	struct process_record record = { .id = process->id,
					 .pid = process->pid,
					 .ppid = process->ppid,
					 .rank = process->rank.variable ? process->rank.number
									: RECORD_NULL,
					 .rank_variable = process->rank.variable,
					 .world_size = process->rank.world_size,
					 .name = process->name,
					 .cgroup = process->cgroup,
					 .cmdline = process->cmdline };

	session_write(writer, &process_record_type, &record);
	process->written_in = session_segment(writer);
}

static void write_thread(struct recording *recording, struct thread *thread)
{
	g_autofree char *used = cpu_list_text(thread->used_cpus);
	g_autofree char *allowed = NULL;
	uint64_t usable[CPU_MASK_WORDS];
	struct thread_record record = { .id = thread->id,
					.process_id = thread->process->id,
					.pid = thread->process->pid,
					.tid = thread->tid,
					.creator_id = thread->creator_id,
					.exited = thread->has_exited,
					.name = thread->given_name ? thread->given_name
								   : thread->name,
					.used_cpus = used };

	for (size_t i = 0; i < CPU_MASK_WORDS; i++)
		usable[i] = thread->allowed_cpus[i] & recording->online_cpus[i];
	allowed = cpu_list_text(usable);
	record.allowed_cpus = allowed;
	session_write(recording->writer, &thread_record_type, &record);
	thread->written_in = session_segment(recording->writer);
}

static gboolean write_or_retire(gpointer id G_GNUC_UNUSED, gpointer value, gpointer context)
{
	struct recording *recording = context;
	uint32_t segment = session_segment(recording->writer);
	struct thread *thread = value;

	/* One with no interval was born after the last snapshot, and waits for the next. */
	if (thread->ledger.interval_ns) {
		if (thread->process->written_in != segment)
			write_process(recording->writer, thread->process);
		if (thread->written_in != segment)
			write_thread(recording, thread);
	}
	return thread->has_exited && ++thread->ticks_since_end > TICKS_KEPT_AFTER_END;
}

static gboolean has_no_threads(gpointer pid G_GNUC_UNUSED, gpointer value,
			       gpointer unused G_GNUC_UNUSED)
{
	const struct process *process = value;

	return process->start_key && !process->live_threads && !g_hash_table_size(process->threads);
}

void threads_write(struct recording *recording)
{
	g_hash_table_foreach_remove(recording->threads.by_id, write_or_retire, recording);
	g_hash_table_foreach_remove(recording->threads.processes, has_no_threads, NULL);
}
