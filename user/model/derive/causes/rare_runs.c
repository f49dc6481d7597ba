#include "model/derive/causes/rare_runs.h"

#include <math.h>

#define LEAST_SAMPLES 5
/* Of the thread's other samples. */
#define MOST_USUAL_SHARE 0.25
/* How often chance may make such a run in the whole of the thread's samples. */
#define MOST_CHANCE 1e-4

static uint32_t call_of_sample(const struct history *history, const struct thread_history *thread,
			       guint index)
{
	return call_tree_stack(&history->tree, sample_at(thread, index)->stack).call;
}

GHashTable *samples_by_call(const struct history *history, const struct thread_history *thread,
			    guint first, guint end)
{
	GHashTable *counts = g_hash_table_new(NULL, NULL);

	for (guint i = first; i < end; i++)
		for (uint32_t call = call_of_sample(history, thread, i); call;
		     call = call_at(&history->tree, call)->parent) {
			void *key = GUINT_TO_POINTER(call);

			g_hash_table_insert(
				counts, key,
				GUINT_TO_POINTER(
					GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + 1));
		}
	return counts;
}

static bool is_rare(guint run, guint under_caller, guint all)
{
	const double share = (under_caller - run + 1.0) / (all - run + 1.0);

	return run >= LEAST_SAMPLES && share <= MOST_USUAL_SHARE &&
	       all * pow(share, run) <= MOST_CHANCE;
}

/* Whether the thread was seen idle since the last call, which was for an earlier time. */
static bool rested_before(const struct thread_history *thread, int64_t time, guint *stretch)
{
	bool rested = false;

	for (; *stretch < thread->stretches->len && stretch_at(thread, *stretch)->start < time;
	     ++*stretch)
		rested |= stretch_at(thread, *stretch)->is_idle;
	return rested;
}

void rare_runs_find(const struct history *history, const struct thread_history *thread,
		    GArray *spans)
{
	const struct call_tree *tree = &history->tree;
	const guint count = thread->samples->len;
	g_autoptr(GHashTable) counts = samples_by_call(history, thread, 0, count);
	g_autoptr(GArray) since = g_array_new(false, false, sizeof(guint)); /* by depth, less 1 */
	uint32_t open = 0;
	guint stretch = 0;

	for (guint i = 0; i <= count; i++) {
		const uint32_t next = i < count ? call_of_sample(history, thread, i) : 0;
		const uint32_t kept =
			i < count && !rested_before(thread, sample_at(thread, i)->time, &stretch)
				? call_tree_common_depth(tree, open, next)
				: 0;

		for (; call_at(tree, open)->depth > kept; open = call_at(tree, open)->parent) {
			const guint first =
				g_array_index(since, guint, call_at(tree, open)->depth - 1);
			const struct time_span span = {
				sample_at(thread, first)->time - history->sample_period / 2,
				sample_at(thread, i - 1)->time + history->sample_period / 2
			};

			if (is_rare(i - first,
				    GPOINTER_TO_UINT(
					    g_hash_table_lookup(counts, GUINT_TO_POINTER(open))),
				    count))
				g_array_append_val(spans, span);
		}
		g_array_set_size(since, kept);
		while (since->len < call_at(tree, next)->depth)
			g_array_append_val(since, i);
		open = next;
	}
}
