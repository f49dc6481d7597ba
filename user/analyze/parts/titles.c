/* The part `titles`. */
#include "base/titles.h"

#include "analyze/parts/parts.h"

int make_titles(sqlite3 *db, struct error *err)
{
	/* Narrowing must not change a title, so all processes are compared. */
	static const char sql[] = "SELECT id, name, cmdline FROM main.process WHERE cmdline != ''";
	g_autoptr(sqlite3_stmt) processes = NULL, insert = NULL;
	struct titles *titles = titles_new();
	int rc = sql_run(db, "SAVEPOINT titles", err);

	if (rc == 0)
		rc = sql_prepare(db, sql, &processes, err);
	if (rc == 0)
		rc = sql_prepare(db, "INSERT INTO process_title VALUES (?, ?)", &insert, err);
	while (rc >= 0 && (rc = sql_step(processes, err)) > 0)
		titles_add(titles, sql_column_text(processes, 1), sql_column_text(processes, 2));
	while (rc >= 0 && (rc = sql_step(processes, err)) > 0) {
		sqlite3_bind_int64(insert, 1, sqlite3_column_int64(processes, 0));
		sqlite3_bind_text(insert, 2,
				  titles_get(titles, sql_column_text(processes, 1),
					     sql_column_text(processes, 2)),
				  -1, g_free);
		rc = sql_step(insert, err);
	}
	titles_free(titles);
	return rc < 0 ? rc : sql_run(db, "RELEASE titles", err);
}
