/* The cycles among the threads of deadlocks.sql. SQL alone would walk one from each member. */
#include "base/cycles.h"
#include "model/derive/steps.h"

static int read_owners(sqlite3 *db, GHashTable *owners, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(db,
			     "SELECT thread_id, owner_id FROM stuck WHERE thread_id AND owner_id",
			     &rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0)
		g_hash_table_insert(owners, GSIZE_TO_POINTER(sqlite3_column_int64(rows, 0)),
				    GSIZE_TO_POINTER(sqlite3_column_int64(rows, 1)));
	return rc;
}

static int write_members(sqlite3 *db, GHashTable *owners, struct error *err)
{
	g_autoptr(GHashTable) members = cycles_find(owners);
	g_autoptr(sqlite3_stmt) insert = NULL;
	GHashTableIter each;
	void *thread, *first;
	int rc = sql_prepare(db, "INSERT INTO cycle_member VALUES (?, ?)", &insert, err);

	g_hash_table_iter_init(&each, members);
	while (rc >= 0 && g_hash_table_iter_next(&each, &thread, &first)) {
		sqlite3_bind_int64(insert, 1, (int64_t)GPOINTER_TO_SIZE(thread));
		sqlite3_bind_int64(insert, 2, (int64_t)GPOINTER_TO_SIZE(first));
		rc = sql_step(insert, err);
	}
	return rc;
}

int derive_deadlocks(sqlite3 *db, struct error *err)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
	int rc = sql_run_file(db, "model/derive/deadlocks.sql", err);

	if (rc >= 0)
		rc = read_owners(db, owners, err);
	if (rc >= 0)
		rc = sql_run(db, "CREATE TEMP TABLE cycle_member (thread_id, first_id)", err);
	if (rc >= 0)
		rc = write_members(db, owners, err);
	if (rc < 0)
		return rc;
	return sql_run(
		db,
		"INSERT INTO deadlock SELECT dense_rank() OVER (ORDER BY first_id), s.*"
		" FROM cycle_member JOIN stuck s USING (thread_id) ORDER BY first_id, thread_id;"
		"DROP TABLE cycle_member; DROP TABLE stuck",
		err);
}
