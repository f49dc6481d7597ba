#include "record/core/threads.h"

static void process_clear(gpointer data)
{
	struct process *process = data;

	g_free(process->cmdline);
	g_hash_table_destroy(process->threads);
	g_hash_table_destroy(process->joinable);
	g_hash_table_destroy(process->shared_words);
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

struct process *threads_add_process(struct threads *threads, pid_t pid)
{
	struct process *process = g_rc_box_new0(struct process);

	process->id = ++threads->last_process_id;
	process->pid = pid;
	process->threads = g_hash_table_new(NULL, NULL);
	process->joinable = g_hash_table_new(NULL, NULL);
	process->shared_words = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(threads->processes, GINT_TO_POINTER(pid), process);
	return process;
}

struct thread *threads_add(struct threads *threads, struct process *process, uint32_t id,
			   pid_t inner_tid)
{
	struct thread *thread = g_new0(struct thread, 1);

	thread->id = id;
	thread->process = g_rc_box_acquire(process);
	thread->inner_tid = inner_tid;
	g_hash_table_insert(process->threads, GINT_TO_POINTER(inner_tid), thread);
	g_hash_table_insert(threads->by_id, GUINT_TO_POINTER(id), thread);
	process->live_threads++;
	threads->live++;
	return thread;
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

void thread_give_name(struct thread *thread, const char *name)
{
	g_free(thread->given_name);
	thread->given_name = g_strdup(name);
	thread->written_in = 0;
}
