/* Fills msprof's tables, by msprof_tables.sql. */
#include "model/derive/steps.h"

/* Longer texts are known by their digest, so that they need not stay in memory. */
#define LONGEST_KEY 64

struct strings {
	GHashTable *ids;
	sqlite3_stmt *insert;
};

static char *long_key(const char *text, int size)
{
	g_autofree char *digest =
		g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)text, size);

	return g_strconcat("\xff", digest, NULL);
}

/* string_id(TEXT) adds the text to STRING_IDS, unless it is there, and gives its id. */
static void string_id(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	struct strings *strings = sqlite3_user_data(context);
	const char *text = (const char *)sqlite3_value_text(args[0]);
	const int size = sqlite3_value_bytes(args[0]);
	g_autofree char *digest = size > LONGEST_KEY ? long_key(text, size) : NULL;
	guint id;

	if (!text)
		return;
	id = GPOINTER_TO_UINT(g_hash_table_lookup(strings->ids, digest ?: text));
	if (!id) {
		id = g_hash_table_size(strings->ids) + 1;
		g_hash_table_insert(strings->ids, g_strdup(digest ?: text), GUINT_TO_POINTER(id));
		sqlite3_bind_int64(strings->insert, 1, id);
		sqlite3_bind_value(strings->insert, 2, args[0]);
		sqlite3_step(strings->insert);
	}
	if (sqlite3_reset(strings->insert) == SQLITE_OK)
		sqlite3_result_int64(context, id);
	else
		sqlite3_result_error_code(context,
					  sqlite3_errcode(sqlite3_context_db_handle(context)));
}

int derive_msprof_tables(sqlite3 *db, struct error *err)
{
	g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(sqlite3_stmt) insert = NULL;
	int rc = sql_prepare(db, "INSERT INTO STRING_IDS VALUES (?, ?)", &insert, err);
	struct strings strings = { ids, insert };

	if (rc < 0)
		return rc;
	sqlite3_create_function(db, "string_id", 1, SQLITE_UTF8, &strings, string_id, NULL, NULL);
	rc = sql_run_file(db, "model/derive/msprof_tables.sql", err);
	sqlite3_create_function(db, "string_id", 1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
	return rc;
}
