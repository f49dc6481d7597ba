#include "analyze/cluster/opening.h"

#include "analyze/cluster/inputs.h"
#include "analyze/step.h"
#include "model/import/trace.h"
#include "output/progress.h"

/* A process that was alive for a time, and its rank or -1. */
struct life {
	int64_t pid, rank, start_ns, end_ns;
	const char *path;
};

GHashTable *overlays_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
				     (GDestroyNotify)g_ptr_array_unref);
}

/* An input that cannot be read has none, and is reported when its turn comes. */
static void add_lives(GArray *lives, const char *path)
{
	g_autoptr(Model) model = NULL;
	g_autoptr(sqlite3_stmt) rows = NULL;
	struct error ignored;

	progress_show("Matching traces to sessions");
	if (model_open(path, &model, &ignored) < 0 ||
	    sql_prepare(model->db, "SELECT pid, coalesce(rank, -1), start_ns, end_ns FROM process",
			&rows, &ignored) < 0)
		return;
	while (sql_step(rows, &ignored) > 0) {
		const struct life life = { sqlite3_column_int64(rows, 0),
					   sqlite3_column_int64(rows, 1),
					   sqlite3_column_int64(rows, 2),
					   sqlite3_column_int64(rows, 3), path };

		g_array_append_val(lives, life);
	}
}

/* Hosts may use the same pids, and so may two runs on one host. */
static const char *session_of(const char *trace, const GArray *recorded)
{
	g_autoptr(GArray) lives = g_array_new(false, false, sizeof(struct life));

	add_lives(lives, trace);
	for (guint i = 0; i < lives->len; i++) {
		const struct life *a = &g_array_index(lives, struct life, i);

		for (guint j = 0; j < recorded->len; j++) {
			const struct life *b = &g_array_index(recorded, struct life, j);

			if (a->pid == b->pid &&
			    (a->rank == b->rank || a->rank < 0 || b->rank < 0) &&
			    a->start_ns <= b->end_ns && b->start_ns <= a->end_ns)
				return b->path;
		}
	}
	return NULL;
}

static void add_overlay(GHashTable *overlays, const char *session, char *trace)
{
	GPtrArray *traces = g_hash_table_lookup(overlays, session);

	if (!traces) {
		traces = g_ptr_array_new_with_free_func(g_free);
		g_hash_table_insert(overlays, g_strdup(session), traces);
	}
	g_ptr_array_add(traces, trace);
}

int opening_pair_up(const struct opening *opening, GPtrArray *inputs, struct error *err)
{
	g_autoptr(GArray) recorded = g_array_new(false, false, sizeof(struct life));
	bool has_traces = false;
	int rc = inputs_add_traces(inputs, opening->traces, err);

	for (guint i = 0; i < inputs->len; i++)
		has_traces |= inputs_is_trace(inputs->pdata[i]);
	if (rc < 0 || !has_traces || !opening->overlays)
		return rc;
	for (guint i = 0; i < inputs->len; i++)
		if (model_is_session(inputs->pdata[i]))
			add_lives(recorded, inputs->pdata[i]);
	for (guint i = inputs->len; recorded->len && i-- > 0;) {
		const char *path = inputs->pdata[i];
		const char *session = inputs_is_trace(path) ? session_of(path, recorded) : NULL;

		if (session)
			add_overlay(opening->overlays, session, g_ptr_array_steal_index(inputs, i));
	}
	return 0;
}

int opening_open(const struct opening *opening, const char *path, struct model **model,
		 struct error *err)
{
	const GPtrArray *traces =
		opening->overlays ? g_hash_table_lookup(opening->overlays, path) : NULL;
	int rc = model_open(path, model, err);

	if (rc >= 0 && traces)
		rc = trace_overlay(model, traces, err);
	if (rc < 0)
		return rc;
	return opening->step == ALL_STEPS ? model_narrow(*model, &opening->filter, err)
					  : step_narrow(*model, opening->step, err);
}
