#include "analyze/cluster/late.h"

#include <string.h>

#include "base/each.h"
#include "base/search.h"
#include "model/derive/ranks/blame.h"
#include "model/derive/ranks/lateness.h"
#include "output/progress.h"

#define NO_STEP INT64_MIN
#define WAITS_A_TURN 128

/* A row of late_wait or late_pair. `rank` is the culprit in the first, and the waiter in the other.
 */
struct row {
	int64_t rank, step_or_bin;
	GQuark call, place, state, spot;
	/* The key ends here. */
	double ns;
};

struct step {
	int64_t start_ns, end_ns, number;
};

struct sums {
	const struct party *party;
	GHashTable *waits, *pairs;
	GHashTable *bins; /* by rank */
	GArray *blames;	  /* of the current wait */
};

static guint hash_row(const void *data)
{
	const struct row *row = data;

	return (guint)(((uint64_t)row->rank * 65599 + (uint64_t)row->step_or_bin) * 8191 +
		       (uint64_t)row->spot * 127 + row->place + row->call);
}

static gboolean are_same_row(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct row, ns)) == 0;
}

static void add_to(GHashTable *rows, const struct row *more)
{
	struct row *row = g_hash_table_lookup(rows, more);

	if (row)
		row->ns += more->ns;
	else
		g_hash_table_add(rows, g_memdup2(more, sizeof(*more)));
}

static int64_t step_at(const GArray *steps, int64_t time)
{
	const guint after = FIRST_ABOVE(steps, struct step, start_ns, time);
	const struct step *step = after ? &g_array_index(steps, struct step, after - 1) : NULL;

	return step && time < step->end_ns ? step->number : NO_STEP;
}

static void add_wait(struct sums *sums, const struct member *member, const GArray *steps,
		     guint index)
{
	const struct rank_wait *wait = wait_of(member, index);
	const void *bin = g_hash_table_lookup(sums->bins, GSIZE_TO_POINTER(wait->late->rank));
	struct row row = { .step_or_bin =
				   step_at(steps, wait->start + (wait->end - wait->start) / 2),
			   .call = wait->call,
			   .place = wait->where ? wait->where->place : 0 };

	add_to(sums->pairs, &(struct row){ member->rank, GPOINTER_TO_INT(bin), wait->call,
					   .ns = (double)(wait->end - wait->start) * wait->share });
	blame_wait(sums->party, member, index, sums->blames);
	for (guint i = 0; i < sums->blames->len; i++) {
		const struct blame *blame = &g_array_index(sums->blames, struct blame, i);
		const struct doing *doing = blame->doing;

		row.rank = blame->culprit->rank;
		row.state = doing ? doing->state : sums->party->runnable;
		row.spot = !doing			       ? 0
			   : row.state == sums->party->running ? doing->function
							       : doing->place;
		row.ns = blame->ns;
		add_to(sums->waits, &row);
	}
}

static int read_steps(const struct member *member, sqlite3_stmt *query, GPtrArray *all,
		      struct error *err)
{
	GArray *steps = g_array_new(false, false, sizeof(struct step));
	int rc;

	g_ptr_array_add(all, steps);
	sqlite3_bind_int64(query, 1, member->rank);
	while ((rc = sql_step(query, err)) > 0) {
		const struct step step = { member_time(member, query, 0),
					   member_time(member, query, 1),
					   sqlite3_column_int64(query, 2) };

		g_array_append_val(steps, step);
	}
	return rc;
}

/* A few waits of each member in turn: they are for the same late ranks, which then stay in the
 * cache. */
static void add_waits(struct sums *sums, const GPtrArray *steps)
{
	const GPtrArray *members = sums->party->members;

	for (guint first = 0, most = 1; first < most; first += WAITS_A_TURN) {
		for (guint i = 0; i < members->len; i++) {
			const struct member *member = members->pdata[i];

			most = MAX(most, member->waits->len);
			for (guint j = first; j < MIN(first + WAITS_A_TURN, member->waits->len);
			     j++)
				add_wait(sums, member, steps->pdata[i], j);
		}
	}
}

static int read_bins(GHashTable *bins, sqlite3 *db, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(db, "SELECT rank, bin FROM rank_bin", &rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0)
		g_hash_table_insert(bins, GSIZE_TO_POINTER(sqlite3_column_int64(rows, 0)),
				    GINT_TO_POINTER(sqlite3_column_int(rows, 1)));
	return rc;
}

static int store_rows(GHashTable *rows, sqlite3 *db, const char *sql, struct error *err)
{
	g_autoptr(sqlite3_stmt) insert = NULL;
	int rc = sql_prepare(db, sql, &insert, err);

	FOR_EACH_VALUE (const struct row, row, rows) {
		const GQuark texts[] = { row->call, row->place, row->state, row->spot };

		if (rc < 0)
			break;
		sqlite3_bind_int64(insert, 1, row->rank);
		sqlite3_bind_int64(insert, 2, row->step_or_bin);
		sqlite3_bind_int64(insert, 3, (int64_t)row->ns);
		for (int i = 4; i <= sqlite3_bind_parameter_count(insert); i++)
			sqlite3_bind_text(insert, i, g_quark_to_string(texts[i - 4]), -1,
					  SQLITE_STATIC);
		rc = sql_step(insert, err);
	}
	return rc;
}

static int store_party(const struct party *party, sqlite3 *db, struct error *err)
{
	g_autoptr(GHashTable) waits = g_hash_table_new_full(hash_row, are_same_row, g_free, NULL);
	g_autoptr(GHashTable) pairs = g_hash_table_new_full(hash_row, are_same_row, g_free, NULL);
	g_autoptr(GHashTable) bins = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	g_autoptr(GArray) blames = g_array_new(false, false, sizeof(struct blame));
	g_autoptr(sqlite3_stmt) query = NULL;
	struct sums sums = { party, waits, pairs, bins, blames };
	int rc =
		sql_prepare(db,
			    "SELECT start_ns, end_ns, step FROM rank_step WHERE rank = ? AND marked"
			    " ORDER BY start_ns",
			    &query, err);

	if (rc == 0)
		rc = read_bins(bins, db, err);
	for (guint i = 0; rc == 0 && i < party->members->len; i++)
		rc = read_steps(party->members->pdata[i], query, steps, err);
	if (rc < 0)
		return rc;
	add_waits(&sums, steps);
	rc = store_rows(pairs, db, "INSERT INTO late_pair VALUES (?, ?, ?, ?)", err);
	return rc < 0 ? rc
		      : store_rows(
				waits, db,
				"INSERT INTO late_wait SELECT ?1, nullif(?2, 1 << 63), ?3, ?4, ?5, ?6,"
				" coalesce((SELECT phrase FROM state_phrase WHERE state = ?6), ?6)"
				" || coalesce(' in ' || ?7, '')",
				err);
}

/* Of an input's ranks, some may not be wanted, or be taken from a newer input. */
static int read_input(struct party *party, const struct opening *opening, sqlite3_stmt *input,
		      struct error *err)
{
	const char *path = sql_column_text(input, 0), *ranks = sql_column_text(input, 2);
	g_autoptr(Model) model = NULL;
	int rc = opening_open(opening, path, &model, err);

	progress_show("Matching the ranks' calls: %u threads", party->members->len);
	return rc < 0 ? rc
		      : party_read(party, model->db, sqlite3_column_int64(input, 1), ranks, err);
}

int late_find(struct model *job, const struct opening *opening, struct error *err)
{
	g_autoptr(sqlite3_stmt) inputs = NULL;
	struct party party;
	int rc = sql_run_file(job->db, "analyze/cluster/late_tables.sql", err);

	party_init(&party);
	party.has_shifted_clocks = sql_int(
		job->db, "SELECT max(clock = 'unknown' OR clock_offset_ns != 0) FROM ranks", 0);
	if (rc == 0)
		rc = sql_prepare(
			job->db,
			"SELECT input, clock_offset_ns, json_group_array(rank) FROM ranks"
			" WHERE rank IN (SELECT rank FROM rank_time WHERE runnable_ns IS NOT NULL)"
			" GROUP BY input ORDER BY min(rank)",
			&inputs, err);
	while (rc >= 0 && (rc = sql_step(inputs, err)) > 0)
		rc = read_input(&party, opening, inputs, err);
	if (rc == 0 && party.members->len > 1) {
		party_find_waits(&party);
		rc = store_party(&party, job->db, err);
	}
	party_clear(&party);
	return rc < 0 ? rc : sql_run_file(job->db, "analyze/cluster/late_steps.sql", err);
}
