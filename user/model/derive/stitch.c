/*
 * Puts the stacks of OpenMP's workers under the stack that opened their region. Where no region
 * was recorded, the opener runs the same function too, so its nearest stack in there stands in.
 */
#include "model/derive/steps.h"
#include "model/derive/team_stacks.h"
#include "model/model.h"

#define MAX_NESTING 16

/* A time when a thread was known to be in a region, with the stack that led there. */
struct sighting {
	int64_t start_ns, end_ns;
	int64_t opener_id, opened_ns;
	const struct team_stack *stack;
	guint first_frame;
};

struct kin {
	int64_t process_id, creator_id;
};

struct stitcher {
	struct team_stacks *stacks;
	GHashTable *kin; /* by thread id */
	/* Each of these holds arrays of sightings, in order of time. */
	GHashTable *memberships;	    /* by the worker's id */
	GHashTable *by_thread, *by_process; /* by that id and the region's function */
	int64_t timer_ns, guesses;
	struct error *err;
	int rc;
};

static gpointer key_of(int64_t id, GQuark function)
{
	return GSIZE_TO_POINTER((uint64_t)id << 32 | function);
}

static guint hash_key(gconstpointer key)
{
	return (guint)(GPOINTER_TO_SIZE(key) * 0x9e3779b97f4a7c15ULL >> 32);
}

static GHashTable *sightings_new(void)
{
	return g_hash_table_new_full(hash_key, NULL, NULL, (GDestroyNotify)g_array_unref);
}

static void add_sighting(GHashTable *table, gpointer key, const struct sighting *sighting)
{
	GArray *sightings = g_hash_table_lookup(table, key);

	if (!sightings) {
		sightings = g_array_new(false, false, sizeof(*sighting));
		g_hash_table_insert(table, key, sightings);
	}
	g_array_append_vals(sightings, sighting, 1);
}

/* The last one to begin by then, or else the first. NULL if there are none. */
static const struct sighting *sighting_by(const GArray *sightings, int64_t time_ns)
{
	guint low = 0, high = sightings ? sightings->len : 0;

	if (!high)
		return NULL;
	while (high - low > 1) {
		guint middle = low + (high - low) / 2;

		if (g_array_index(sightings, struct sighting, middle).start_ns <= time_ns)
			low = middle;
		else
			high = middle;
	}
	return &g_array_index(sightings, struct sighting, low);
}

/* The opener cannot leave a region before its workers, so a later sighting must be very near. */
static const struct sighting *nearest(const GArray *sightings, int64_t time_ns, int64_t timer_ns)
{
	const struct sighting *found = sighting_by(sightings, time_ns);

	if (found && found != &g_array_index(sightings, struct sighting, sightings->len - 1) &&
	    found[1].start_ns - time_ns < MIN(time_ns - found->start_ns, timer_ns))
		found++;
	return found;
}

static const struct sighting *guess(const struct stitcher *stitcher, int64_t thread_id,
				    int64_t time_ns, GQuark function)
{
	const struct kin *kin = g_hash_table_lookup(stitcher->kin, GSIZE_TO_POINTER(thread_id));

	if (!kin || !function)
		return NULL;
	return nearest(g_hash_table_lookup(stitcher->by_thread, key_of(kin->creator_id, function))
			       ?: g_hash_table_lookup(stitcher->by_process,
						      key_of(kin->process_id, function)),
		       time_ns, stitcher->timer_ns);
}

/* The opener may itself be a worker, so this goes on outwards. */
static struct team_stack *stitch(struct stitcher *stitcher, int64_t thread_id, int64_t time_ns,
				 struct team_stack *stack)
{
	bool is_guessed = false;

	for (int level = 0; level < MAX_NESTING && stack->body_end; level++) {
		const struct sighting *seen = sighting_by(
			g_hash_table_lookup(stitcher->memberships, key_of(thread_id, 0)), time_ns);

		if (seen && seen->start_ns <= time_ns && time_ns <= seen->end_ns) {
			stack = team_stacks_join_opening(stitcher->stacks, stack, seen->stack);
		} else {
			seen = guess(stitcher, thread_id, time_ns, stack->function);
			if (!seen || seen->opener_id == thread_id)
				break;
			stack = team_stacks_join(stitcher->stacks, stack, seen->stack,
						 seen->first_frame);
			is_guessed = true;
		}
		thread_id = seen->opener_id;
		time_ns = seen->opened_ns;
	}
	stitcher->guesses += is_guessed;
	return stack;
}

/* stitched(thread id, time, stack id) */
static void stitched(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	struct stitcher *stitcher = sqlite3_user_data(context);
	struct team_stack *stack = team_stack_by_id(stitcher->stacks, sqlite3_value_int64(args[2]));

	if (!stack || stitcher->rc < 0) {
		sqlite3_result_value(context, args[2]);
		return;
	}
	stack = stitch(stitcher, sqlite3_value_int64(args[0]), sqlite3_value_int64(args[1]), stack);
	stitcher->rc = team_stacks_save(stitcher->stacks, stack, stitcher->err);
	sqlite3_result_int64(context, stack->id);
}

static void take_thread(struct stitcher *stitcher, sqlite3_stmt *row)
{
	struct kin kin = { sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2) };

	g_hash_table_insert(stitcher->kin, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)),
			    g_memdup2(&kin, sizeof(kin)));
}

static void take_membership(struct stitcher *stitcher, sqlite3_stmt *row)
{
	struct sighting seen = {
		.start_ns = sqlite3_column_int64(row, 1),
		.end_ns = sqlite3_column_int64(row, 2),
		.opener_id = sqlite3_column_int64(row, 3),
		.opened_ns = sqlite3_column_int64(row, 4),
		.stack = team_stack_by_id(stitcher->stacks, sqlite3_column_int64(row, 5)),
	};

	if (seen.stack)
		add_sighting(stitcher->memberships, key_of(sqlite3_column_int64(row, 0), 0), &seen);
}

static void take_observation(struct stitcher *stitcher, sqlite3_stmt *row)
{
	struct sighting seen = {
		.opener_id = sqlite3_column_int64(row, 0),
		.start_ns = sqlite3_column_int64(row, 1),
		.opened_ns = sqlite3_column_int64(row, 1),
		.stack = team_stack_by_id(stitcher->stacks, sqlite3_column_int64(row, 2)),
	};
	const struct kin *kin =
		g_hash_table_lookup(stitcher->kin, GSIZE_TO_POINTER(seen.opener_id));

	for (guint i = 0; kin && seen.stack && i < seen.stack->bridges->len; i++) {
		const struct bridge *bridge = &g_array_index(seen.stack->bridges, struct bridge, i);

		seen.first_frame = bridge->first;
		add_sighting(stitcher->by_thread, key_of(seen.opener_id, bridge->function), &seen);
		add_sighting(stitcher->by_process, key_of(kin->process_id, bridge->function),
			     &seen);
	}
}

static const struct {
	void (*take)(struct stitcher *stitcher, sqlite3_stmt *row);
	const char *sql;
} inputs[] = {
	{ take_thread, "SELECT id, process_id, creator_id FROM thread" },
	{ take_membership,
	  "SELECT m.thread_id, r.start_ns, r.end_ns, r.thread_id, r.start_ns, r.stack_id"
	  " FROM region_member m JOIN parallel_region r ON r.id = m.region_id"
	  " WHERE m.thread_id != r.thread_id ORDER BY 2" },
	{ take_observation,
	  "SELECT thread_id, time_ns, stack_id FROM sample"
	  " UNION ALL SELECT thread_id, start_ns, stack_id FROM off_cpu ORDER BY 2" },
};

/* A worker's wait at the closing barrier lasts until its next region, so its middle decides. */
static const char updates[] =
	"UPDATE sample SET stack_id = stitched(thread_id, time_ns, stack_id);"
	"UPDATE off_cpu SET stack_id = stitched(thread_id, start_ns + (end_ns - start_ns) / 2,"
	" stack_id), waker_stack_id = stitched(waker_id, woken_ns, waker_stack_id);"
	"UPDATE open_wait SET stack_id = stitched(thread_id, start_ns, stack_id);"
	"UPDATE syscall SET stack_id = stitched(thread_id, start_ns, stack_id);"
	"UPDATE parallel_region SET stack_id = stitched(thread_id, start_ns, stack_id)";

static int run(struct stitcher *stitcher, sqlite3 *db, struct error *err)
{
	int rc = 0;

	for (size_t i = 0; rc >= 0 && i < G_N_ELEMENTS(inputs); i++) {
		g_autoptr(sqlite3_stmt) rows = NULL;

		rc = sql_prepare(db, inputs[i].sql, &rows, err);
		while (rc >= 0 && (rc = sql_step(rows, err)) > 0)
			inputs[i].take(stitcher, rows);
	}
	if (rc < 0)
		return rc;
	sqlite3_create_function(db, "stitched", 3, SQLITE_UTF8, stitcher, stitched, NULL, NULL);
	rc = sql_run(db, updates, err);
	sqlite3_create_function(db, "stitched", 3, SQLITE_UTF8, NULL, NULL, NULL, NULL);
	if (rc < 0 || stitcher->rc < 0)
		return rc < 0 ? rc : stitcher->rc;
	return sql_run_format(db, err,
			      "REPLACE INTO session VALUES ('openmp_guessed_stacks', %lld)",
			      (long long)stitcher->guesses);
}

int derive_stitches(sqlite3 *db, struct error *err)
{
	struct stitcher stitcher = { .timer_ns = model_int(db, "sample_period_ns", 0), .err = err };
	int rc = team_stacks_load(db, &stitcher.stacks, err);

	if (!stitcher.stacks)
		return rc;
	stitcher.kin = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	stitcher.memberships = sightings_new();
	stitcher.by_thread = sightings_new();
	stitcher.by_process = sightings_new();
	rc = run(&stitcher, db, err);
	g_hash_table_destroy(stitcher.by_process);
	g_hash_table_destroy(stitcher.by_thread);
	g_hash_table_destroy(stitcher.memberships);
	g_hash_table_destroy(stitcher.kin);
	team_stacks_free(stitcher.stacks);
	return rc;
}
