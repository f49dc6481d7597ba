#include "record/core/threads.h"

#include <string.h>
#include <unistd.h>

#include "record/core/recording.h"
#include "record/core/source.h"
#include "record/threads/records.h"

/* Marks that a thread left in shared memory may be read after its end. */
#define TICKS_KEPT_AFTER_END 2
#define MAX_ENVIRONMENT_BYTES (1 << 20)
#define NO_MAPPINGS_YET (-1)

static void process_clear(gpointer data)
{
	struct process *process = data;

	g_free(process->cmdline);
	g_hash_table_destroy(process->threads);
	g_hash_table_destroy(process->joinable);
}

static void process_release(gpointer process)
{
	g_rc_box_release_full(process, process_clear);
}

static void thread_free(gpointer data)
{
	struct thread *thread = data;

	if (thread_by_inner_tid(thread->process, thread->inner_tid) == thread)
		g_hash_table_remove(thread->process->threads, GINT_TO_POINTER(thread->inner_tid));
	process_release(thread->process);
	g_clear_pointer(&thread->ledger.unwritten_waits, g_hash_table_destroy);
	g_free(thread->given_name);
	g_free(thread->object);
	g_free(thread);
}

void threads_init(struct threads *threads)
{
	*threads = (struct threads){
		.by_id = g_hash_table_new_full(NULL, NULL, NULL, thread_free),
		.processes = g_hash_table_new_full(NULL, NULL, NULL, process_release),
	};
}

void threads_clear(struct threads *threads)
{
	g_clear_pointer(&threads->by_id, g_hash_table_destroy);
	g_clear_pointer(&threads->processes, g_hash_table_destroy);
}

struct thread *thread_by_id(const struct threads *threads, uint32_t id)
{
	return g_hash_table_lookup(threads->by_id, GUINT_TO_POINTER(id));
}

struct process *process_by_pid(const struct threads *threads, pid_t pid)
{
	return g_hash_table_lookup(threads->processes, GINT_TO_POINTER(pid));
}

struct thread *thread_by_inner_tid(const struct process *process, pid_t inner_tid)
{
	return g_hash_table_lookup(process->threads, GINT_TO_POINTER(inner_tid));
}

static GByteArray *read_process_file(struct recording *recording, pid_t pid, const char *name,
				     size_t limit)
{
	GByteArray *bytes = g_byte_array_new();
	int fd = keeper_open_proc(recording->keeper, pid, name);
	guint8 block[4096];
	ssize_t got;

	if (fd < 0)
		return bytes;
	while (bytes->len <= limit && (got = read(fd, block, sizeof(block))) > 0)
		g_byte_array_append(bytes, block, (guint)got);
	close(fd);
	return bytes;
}

void process_note_exec(struct recording *recording, struct process *process, const char *arguments,
		       size_t size, bool is_cut)
{
	g_autoptr(GByteArray) environment =
		read_process_file(recording, process->pid, "environ", MAX_ENVIRONMENT_BYTES);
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
	/* Nothing else of the environment is kept. A process that is gone keeps its parent's rank.
	 */
	if (environment->len)
		process->rank = rank_from_block((const char *)environment->data, environment->len);
	process->written_in = 0;
}

void process_read_cmdline(struct recording *recording, struct process *process)
{
	g_autoptr(GByteArray) line =
		read_process_file(recording, process->pid, "cmdline", CMDLINE_BYTES);

	process_note_exec(recording, process, (const char *)line->data,
			  MIN(line->len, CMDLINE_BYTES), line->len > CMDLINE_BYTES);
}

static struct process *add_process(struct recording *recording, pid_t pid, pid_t mappings_from)
{
	struct threads *threads = &recording->threads;
	struct process *process = g_rc_box_new0(struct process);
	const struct process *former = process_by_pid(threads, pid);

	if (former && former->live_threads)
		stacks_forget(recording->stacks, pid);
	process->id = ++threads->last_process_id;
	process->pid = pid;
	process->threads = g_hash_table_new(NULL, NULL);
	process->joinable = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(threads->processes, GINT_TO_POINTER(pid), process);
	stacks_follow(recording->stacks, pid, process->id, mappings_from);
	return process;
}

void threads_expect_launch(struct recording *recording, pid_t pid)
{
	struct process *process = add_process(recording, pid, NO_MAPPINGS_YET);

	process->rank = recording->config->rank;
	sources_on_process(recording, process, NULL, PROCESS_LAUNCHED);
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
	struct thread *thread = g_new0(struct thread, 1);

	if (!process->start_key) {
		process->start_key = identity->process_start;
		process->ppid = (pid_t)identity->ppid;
	}
	process->live_threads++;
	thread->id = event->header.thread;
	thread->process = g_rc_box_acquire(process);
	thread->tid = (pid_t)identity->tid;
	thread->inner_tid = (pid_t)identity->inner_tid;
	thread->creator_id = identity->creator;
	thread->start_ns = identity->start_ns;
	thread->ledger.until_ns = identity->start_ns;
	thread->ledger.minor_faults = identity->earlier_minor_faults;
	thread->ledger.major_faults = identity->earlier_major_faults;
	g_hash_table_insert(process->threads, GINT_TO_POINTER(thread->inner_tid), thread);
	g_hash_table_insert(recording->threads.by_id, GUINT_TO_POINTER(thread->id), thread);
	recording->threads.live++;
	recording->threads.seen++;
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
	if (event->identity.join_address)
		g_hash_table_insert(thread->process->joinable,
				    GSIZE_TO_POINTER(event->identity.join_address),
				    GUINT_TO_POINTER(thread->id));
	return thread;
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

void thread_give_name(struct thread *thread, const char *name)
{
	g_free(thread->given_name);
	thread->given_name = g_strdup(name);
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

static bool has_cpu(const uint64_t *mask, size_t cpu)
{
	return mask[cpu / 64] >> (cpu % 64) & 1;
}

char *cpu_list_text(const uint64_t *mask, size_t words)
{
	GString *text = g_string_new(NULL);

	for (size_t cpu = 0; cpu < words * 64; cpu++) {
		size_t first = cpu;

		if (!has_cpu(mask, cpu))
			continue;
		while (cpu + 1 < words * 64 && has_cpu(mask, cpu + 1))
			cpu++;
		g_string_append_printf(text, "%s%zu", text->len ? "," : "", first);
		if (cpu > first)
			g_string_append_printf(text, "-%zu", cpu);
	}
	return g_string_free(text, text->len == 0);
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
					 .cmdline = process->cmdline };

	session_write(writer, &process_record_type, &record);
	process->written_in = session_segment(writer);
}

static void write_thread(struct recording *recording, struct thread *thread)
{
	g_autofree char *used = cpu_list_text(thread->used_cpus, CPU_MASK_WORDS);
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
	allowed = cpu_list_text(usable, CPU_MASK_WORDS);
	record.allowed_cpus = allowed;
	session_write(recording->writer, &thread_record_type, &record);
	thread->written_in = session_segment(recording->writer);
}

static gboolean write_or_retire(gpointer id G_GNUC_UNUSED, gpointer value, gpointer context)
{
	struct recording *recording = context;
	uint32_t segment = session_segment(recording->writer);
	struct thread *thread = value;

	/* One with no time yet was born after the last snapshot. */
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
