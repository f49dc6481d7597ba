#include "model/derive/frames.h"

enum {
	FRAME_COLUMNS = 7,
	LOCATION = FRAME_COLUMNS
};

struct frames {
	sqlite3_stmt *insert;
	GHashTable *ids;       /* by all columns, joined */
	GHashTable *first_use; /* a location's index in `uses`, which is never 0 */
	GArray *uses;	       /* each location's frame ids, ended by 0 */
	GString *key;
};

static int add_use(struct frames *frames, sqlite3_stmt *row, struct error *err)
{
	uint32_t id;
	int rc = 0;

	g_string_truncate(frames->key, 0);
	for (int i = 0; i < FRAME_COLUMNS; i++) {
		sqlite3_bind_value(frames->insert, i + 1, sqlite3_column_value(row, i));
		g_string_append_c(g_string_append(frames->key, sql_column_text(row, i)), '\xff');
	}
	id = GPOINTER_TO_UINT(g_hash_table_lookup(frames->ids, frames->key->str));
	if (!id) {
		rc = sql_step(frames->insert, err);
		id = sqlite3_last_insert_rowid(sqlite3_db_handle(row));
		g_hash_table_insert(frames->ids, g_strdup(frames->key->str), GUINT_TO_POINTER(id));
	}
	g_array_append_val(frames->uses, id);
	return rc;
}

static int add_locations(struct frames *frames, const char *sql, struct error *err)
{
	static const uint32_t end = 0;
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(sqlite3_db_handle(frames->insert), sql, &rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		void *location = GUINT_TO_POINTER(sqlite3_column_int64(rows, LOCATION));

		if (!g_hash_table_contains(frames->first_use, location)) {
			g_array_append_val(frames->uses, end);
			g_hash_table_insert(frames->first_use, location,
					    GUINT_TO_POINTER(frames->uses->len));
		}
		rc = add_use(frames, rows, err);
	}
	g_array_append_val(frames->uses, end);
	return rc;
}

int frames_derive(sqlite3 *db, struct frames **frames, struct error *err)
{
	static const char locations[] =
		"SELECT coalesce(s.function, printf('%s+0x%x', coalesce(m.name, '[unknown]'), "
		"l.address)), m.name, s.file, nullif(s.line, 0), coalesce(s.inlined, 0), "
		"coalesce(m.kernel, 0), s.same_code_as, l.id "
		"FROM location l LEFT JOIN module m ON m.id = l.module_id "
		"LEFT JOIN symbol s ON s.location_id = l.id ORDER BY l.id, s.level";
	int rc;

	*frames = g_new(struct frames, 1);
	**frames = (struct frames){
		.ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.first_use = g_hash_table_new(NULL, NULL),
		.uses = g_array_new(false, false, sizeof(uint32_t)),
		.key = g_string_new(NULL),
	};
	rc = sql_prepare(
		db,
		"INSERT INTO frame (function, module, file, line, inlined, kernel, same_code_as) "
		"VALUES (?, ?, ?, ?, ?, ?, ?)",
		&(*frames)->insert, err);
	return rc < 0 ? rc : add_locations(*frames, locations, err);
}

void frames_free(struct frames *frames)
{
	sqlite3_finalize(frames->insert);
	g_hash_table_unref(frames->ids);
	g_hash_table_unref(frames->first_use);
	g_array_unref(frames->uses);
	g_string_free(frames->key, true);
	g_free(frames);
}

static guint first_use(const struct frames *frames, uint32_t location)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(frames->first_use, GUINT_TO_POINTER(location)));
}

int frames_at(struct frames *frames, uint32_t location, const uint32_t **uses, size_t *count,
	      struct error *err)
{
	guint first = first_use(frames, location) ?: first_use(frames, 0);

	if (!first) {
		int rc = add_locations(frames,
				       "SELECT '[unknown]', NULL, NULL, NULL, 0, 0, NULL, 0", err);

		if (rc < 0)
			return rc;
		first = first_use(frames, 0);
	}
	*uses = &g_array_index(frames->uses, uint32_t, first);
	for (*count = 0; (*uses)[*count];)
		++*count;
	return 0;
}
