#include "analyze/cluster/readers.h"

#include <errno.h>

#include "output/progress.h"

/* How far each thread may read ahead of the consumer, which bounds the memory. */
#define READ_AHEAD 2

struct readers {
	const struct read_plan *plan;
	GMutex lock;
	GCond finished;
};

static int run_queries(const struct read_plan *plan, struct reading *reading)
{
	g_autoptr(Model) model = NULL;
	int rc = opening_open(plan->opening, reading->path, &model, &reading->error);

	for (guint i = 0; rc >= 0 && i < plan->queries->len; i++) {
		const struct query *query = &g_array_index(plan->queries, struct query, i);
		struct rows *rows;

		rc = rows_from_script(query->script, query->declarer, model, &rows,
				      &reading->error);
		g_ptr_array_add(reading->results, rows);
		if (rc >= 0 && rows->rank_column < 0)
			rc = fail(&reading->error, -EINVAL,
				  "%s yields no column called rank; take it from"
				  " JOIN rank_thread USING (thread_id)",
				  query->script->origin);
		reading->fatal = rc < 0 && query->is_from_recipe;
	}
	return rc;
}

static void read_input(void *data, void *context)
{
	struct readers *readers = context;
	struct reading *reading = data;

	reading->rc = run_queries(readers->plan, reading);
	g_mutex_lock(&readers->lock);
	reading->done = true;
	g_cond_signal(&readers->finished);
	g_mutex_unlock(&readers->lock);
}

static void await(struct readers *readers, const struct reading *reading)
{
	g_mutex_lock(&readers->lock);
	while (!reading->done)
		g_cond_wait(&readers->finished, &readers->lock);
	g_mutex_unlock(&readers->lock);
}

static void free_reading(void *data)
{
	struct reading *reading = data;

	g_ptr_array_unref(reading->results);
	g_free(reading);
}

int readers_run(const struct read_plan *plan, struct error *err)
{
	struct readers readers = { .plan = plan };
	GThreadPool *pool = g_thread_pool_new(
		read_input, &readers, MIN(plan->threads, (int)plan->inputs->len), TRUE, NULL);
	GQueue pending = G_QUEUE_INIT;
	guint started = 0;
	int rc = 0;

	for (guint done = 0; rc >= 0 && done < plan->inputs->len; done++) {
		while (started < plan->inputs->len &&
		       pending.length < READ_AHEAD * (guint)plan->threads) {
			struct reading *reading = g_new0(struct reading, 1);

			reading->path = plan->inputs->pdata[started++];
			reading->results =
				g_ptr_array_new_with_free_func((GDestroyNotify)rows_free);
			g_queue_push_tail(&pending, reading);
			/* Under a tight limit on memory or tasks, no thread may have started. */
			if (g_thread_pool_get_num_threads(pool))
				g_thread_pool_push(pool, reading, NULL);
			else
				read_input(reading, &readers);
		}
		progress_show("Reading the ranks: %u of %u", done, plan->inputs->len);
		await(&readers, g_queue_peek_head(&pending));
		rc = plan->consume(plan->context, g_queue_peek_head(&pending), err);
		free_reading(g_queue_pop_head(&pending));
	}
	g_thread_pool_free(pool, TRUE, TRUE);
	g_queue_clear_full(&pending, free_reading);
	g_mutex_clear(&readers.lock);
	g_cond_clear(&readers.finished);
	progress_end();
	return rc;
}
