#include "record/sources/arena/images.h"

#include "base/each.h"

/* Helps to tell apart processes that have the same numbers in different PID namespaces. */
struct process_hint {
	uint64_t code_start, code_end; /* where the library is */
	bool has_image;
};

void images_clear(struct images *images)
{
	g_clear_pointer(&images->by_serial, g_hash_table_destroy);
	g_clear_pointer(&images->processes, g_hash_table_destroy);
}

static struct process_hint *hint_of(struct images *images, const struct process *process)
{
	struct process_hint *process_hint =
		g_hash_table_lookup(images->processes, GINT_TO_POINTER(process->pid));

	if (!process_hint) {
		process_hint = g_new0(struct process_hint, 1);
		g_hash_table_insert(images->processes, GINT_TO_POINTER(process->pid), process_hint);
	}
	return process_hint;
}

static void on_process(void *images, struct process *process, struct process *parent,
		       enum process_change change)
{
	struct process_hint *process_hint = hint_of(images, process);

	if (change == PROCESS_ENDED)
		return;
	*process_hint = parent ? *hint_of(images, parent) : (struct process_hint){ 0 };
	process_hint->has_image = false;
}

static void on_mapping(void *state, struct process *process, const struct code_mapping *mapping)
{
	struct images *images = state;
	struct process_hint *process_hint;

	if (!g_str_has_suffix(mapping->path, images->consumer->library))
		return;
	process_hint = hint_of(images, process);
	images->loads += !process_hint->code_end;
	process_hint->code_start = mapping->start;
	process_hint->code_end = mapping->end;
}

void images_init(struct images *images, const struct consumer *consumer)
{
	static const struct source hooks = { .on_process = on_process, .on_mapping = on_mapping };

	sources_add(consumer->recording, &hooks, images);
	images->consumer = consumer;
	images->by_serial = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	images->processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

#define SURE_SCORE 4

/* 0 if the chunk cannot be this process's. */
static int score(struct images *images, const struct process *process,
		 const struct chunk_owner *owner)
{
	const struct thread *leader = thread_by_inner_tid(process, owner->pid);
	const struct process_hint *process_hint;

	if (!thread_by_inner_tid(process, owner->tid) ||
	    (leader ? leader->tid != process->pid : process->pid != owner->pid))
		return 0;
	process_hint = hint_of(images, process);
	if (process->pid == owner->pid)
		return SURE_SCORE;
	return 1 + !process_hint->has_image +
	       2 * (owner->code >= process_hint->code_start &&
		    owner->code < process_hint->code_end);
}

static struct process *likeliest_process(struct images *images, const struct chunk_owner *owner,
					 bool may_guess)
{
	const struct threads *threads = &images->consumer->recording->threads;
	struct process *best = NULL;
	int best_score = may_guess ? 0 : SURE_SCORE - 1;

	FOR_EACH_VALUE (struct process, process, threads->processes) {
		int its_score = score(images, process, owner);

		if (its_score > best_score) {
			best = process;
			best_score = its_score;
		}
	}
	return best;
}

/* NULL once it is forgotten. */
static struct process *process_of(const struct images *images, const struct image *image)
{
	struct process *process = process_by_pid(&images->consumer->recording->threads, image->pid);

	return process && process->id == image->process_id ? process : NULL;
}

struct image *images_find(struct images *images, const struct chunk_owner *owner, bool may_guess,
			  uint32_t *thread_id)
{
	struct image *image =
		g_hash_table_lookup(images->by_serial, GSIZE_TO_POINTER(owner->image));
	const struct thread *thread;
	struct process *process;

	recording_discover(images->consumer->recording, owner->pid, owner->tid);
	process = image ? process_of(images, image) : likeliest_process(images, owner, may_guess);
	thread = process ? thread_by_inner_tid(process, owner->tid) : NULL;
	if (!thread)
		return NULL;
	if (!image) {
		image = g_new0(struct image, 1);
		image->client = images->consumer->open(images->consumer->state, process);
		image->process_id = process->id;
		image->pid = process->pid;
		hint_of(images, process)->has_image = true;
		g_hash_table_insert(images->by_serial, GSIZE_TO_POINTER(owner->image), image);
	}
	*thread_id = thread->id;
	return image;
}

static gboolean is_forgotten(gpointer pid, gpointer process_hint G_GNUC_UNUSED, gpointer threads)
{
	return !process_by_pid(threads, GPOINTER_TO_INT(pid));
}

void images_retire(struct images *images, bool all)
{
	const struct consumer *consumer = images->consumer;
	struct recording *recording = consumer->recording;
	GHashTableIter iterator;
	gpointer value;

	g_hash_table_iter_init(&iterator, images->by_serial);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		struct image *image = value;
		const struct process *process = process_of(images, image);

		if (all || (!image->chunks && (!process || !process->live_threads))) {
			consumer->close(consumer->state, image->client, recording_now(recording));
			g_hash_table_iter_remove(&iterator);
		} else if (consumer->tick) {
			consumer->tick(consumer->state, image->client);
		}
	}
	g_hash_table_foreach_remove(images->processes, is_forgotten, &recording->threads);
}
