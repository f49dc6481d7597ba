/* Fills rank_wait, and adds to `cause` what the late ranks were doing. */
#include <string.h>

#include "base/clock.h"
#include "base/each.h"
#include "model/derive/ranks/blame.h"
#include "model/derive/ranks/lateness.h"
#include "model/derive/steps.h"

/* A thread's waits with one chain are summed over this long. */
#define ROW_NS (500 * NS_PER_MS)

struct row {
	const struct member *late, *culprit;
	const struct doing *where, *through, *doing;
	int64_t links;
	/* The key ends here. */
	int64_t start, end;
	double ns;
};

struct store {
	const struct party *party;
	sqlite3_stmt *insert_wait, *insert_cause;
	GHashTable *rows;
	GArray *blames;
};

static guint hash_row(const void *data)
{
	const struct row *row = data;

	return g_direct_hash(row->doing) * 31 + g_direct_hash(row->where) * 7 +
	       g_direct_hash(row->culprit) + g_direct_hash(row->late) * 3;
}

static gboolean are_same_row(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct row, start)) == 0;
}

static int64_t stack_of(const struct doing *doing)
{
	return doing ? doing->stack : 0;
}

static int insert_causes(struct store *store, const struct member *member, struct error *err)
{
	sqlite3_stmt *insert = store->insert_cause;
	int rc = 0;

	FOR_EACH_VALUE (const struct row, row, store->rows) {
		const GQuark state = row->doing ? row->doing->state : store->party->runnable;
		const int64_t values[] = { member->thread_id,
					   row->start,
					   row->end,
					   stack_of(row->where),
					   (int64_t)row->ns,
					   MIN(row->links, 3),
					   row->late->thread_id,
					   row->late->rank,
					   stack_of(row->links > 1 ? row->through : row->doing),
					   row->culprit->thread_id,
					   row->culprit->rank,
					   stack_of(row->doing),
					   !party_is_traced(store->party) };

		for (int i = 0; i < (int)G_N_ELEMENTS(values); i++)
			sqlite3_bind_int64(insert, i + 1, values[i]);
		sqlite3_bind_text(insert, 14, g_quark_to_string(state), -1, SQLITE_STATIC);
		if (rc == 0 && row->ns >= 1)
			rc = sql_step(insert, err);
	}
	g_hash_table_remove_all(store->rows);
	return rc;
}

static void add_blames(struct store *store, const struct rank_wait *wait)
{
	for (guint i = 0; i < store->blames->len; i++) {
		const struct blame *blame = &g_array_index(store->blames, struct blame, i);
		const struct row key = { wait->late,	      blame->culprit, wait->where,
					 blame->through,      blame->doing,   blame->links,
					 .start = wait->start };
		struct row *row = g_hash_table_lookup(store->rows, &key);

		if (!row) {
			row = g_memdup2(&key, sizeof(key));
			g_hash_table_add(store->rows, row);
		}
		row->end = wait->end;
		row->ns += blame->ns;
	}
}

static int insert_wait(const struct store *store, const struct member *member,
		       const struct rank_wait *wait, struct error *err)
{
	sqlite3_stmt *insert = store->insert_wait;

	sqlite3_bind_int64(insert, 1, member->thread_id);
	sqlite3_bind_int64(insert, 2, wait->start);
	sqlite3_bind_int64(insert, 3, wait->end);
	sqlite3_bind_double(insert, 4, wait->share);
	sqlite3_bind_int64(insert, 5, member->rank);
	sqlite3_bind_text(insert, 6, g_quark_to_string(wait->call), -1, SQLITE_STATIC);
	sql_bind_id(insert, 7, stack_of(wait->where));
	sqlite3_bind_int64(insert, 8, wait->late->rank);
	sqlite3_bind_int64(insert, 9, wait->late->thread_id);
	sqlite3_bind_int(insert, 10, !party_is_traced(store->party));
	return sql_step(insert, err);
}

static int store_member(struct store *store, const struct member *member, struct error *err)
{
	int64_t row_start = 0;
	int rc = 0;

	for (guint i = 0; rc == 0 && i < member->waits->len; i++) {
		const struct rank_wait *wait = wait_of(member, i);

		if (wait->end > row_start + ROW_NS) {
			rc = insert_causes(store, member, err);
			row_start = wait->start;
		}
		blame_wait(store->party, member, i, store->blames);
		add_blames(store, wait);
		if (rc == 0)
			rc = insert_wait(store, member, wait, err);
	}
	return rc < 0 ? rc : insert_causes(store, member, err);
}

static int store_party(const struct party *party, sqlite3 *db, struct error *err)
{
	g_autoptr(GHashTable) rows = g_hash_table_new_full(hash_row, are_same_row, g_free, NULL);
	g_autoptr(GArray) blames = g_array_new(false, false, sizeof(struct blame));
	g_autoptr(sqlite3_stmt) waits = NULL, causes = NULL;
	int rc = sql_prepare(db, "INSERT INTO rank_wait VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			     &waits, err);

	if (rc == 0)
		rc = sql_prepare_file(db, "model/derive/ranks/cause.sql", &causes, err);
	for (guint i = 0; rc == 0 && i < party->members->len; i++)
		rc = store_member(&(struct store){ party, waits, causes, rows, blames },
				  party->members->pdata[i], err);
	return rc;
}

int derive_rank_waits(sqlite3 *db, struct error *err)
{
	struct party party;
	int rc = sql_run(db, "DELETE FROM rank_wait; DELETE FROM cause WHERE state = 'rank'", err);

	if (rc < 0 || !sql_int(db, "SELECT min(rank) < max(rank) FROM process", 0))
		return rc;
	party_init(&party);
	rc = party_read(&party, db, 0, NULL, err);
	if (rc == 0) {
		party_find_waits(&party);
		rc = store_party(&party, db, err);
	}
	party_clear(&party);
	return rc;
}
