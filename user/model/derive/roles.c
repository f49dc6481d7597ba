/* Gives each frame its role and its traits, as the descriptions of runtimes say. */
#include <string.h>

#include "base/text_fit.h"
#include "model/derive/steps.h"
#include "model/runtimes/runtimes.h"

enum {
	ID,
	FUNCTION,
	MODULE,
	SOURCE_FILE,
	KERNEL,
	SAME_CODE_AS
};

static bool any_matches(char *const *globs, const char *text)
{
	for (char *const *glob = globs; glob && *glob; glob++)
		if (sqlite3_strglob(*glob, text) == 0)
			return true;
	return !globs;
}

/* A fact that names functions and no call stands for the function's own name. */
static int add_trait(sqlite3_stmt *insert, sqlite3_stmt *frame, const struct runtime_fact *fact,
		     int precedence, struct error *err)
{
	const char *call = fact->text ?: fact->call ?: fact->functions ? sql_column_text(frame, FUNCTION) : NULL;
	const char *lock = fact->lock ?: g_strcmp0(fact->kind, "lock") == 0 ? "mutex" : NULL;
	const char *texts[] = { fact->keyword,	    fact->kind,		 lock,	    call,
				fact->align ?: "4", fact->offset ?: "0", fact->word };
	g_autofree char *renamed = NULL;

	if (call && fact->strip && g_str_has_prefix(call, fact->strip))
		texts[3] += strlen(fact->strip);
	renamed = call ? g_strconcat(fact->prefix ?: "", texts[3], NULL) : NULL;
	texts[3] = renamed;
	sqlite3_bind_value(insert, 1, sqlite3_column_value(frame, ID));
	sqlite3_bind_int(insert, 2, precedence);
	for (int i = 0; i < (int)G_N_ELEMENTS(texts); i++)
		sqlite3_bind_text(insert, i + 3, texts[i], -1, SQLITE_STATIC);
	return sql_step(insert, err);
}

/* For each fact with `beside`: the set of modules that have such a function. */
static GHashTable *find_companions(sqlite3_stmt *frames)
{
	GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const GArray *facts = runtime_facts();

	for (guint i = 0; i < facts->len; i++) {
		char *const *beside = g_array_index(facts, struct runtime_fact, i).beside;

		while (beside && sqlite3_step(frames) == SQLITE_ROW)
			if (any_matches(beside, sql_column_text(frames, FUNCTION)))
				g_hash_table_add(found,
						 g_strdup_printf("%u %s", i,
								 sql_column_text(frames, MODULE)));
		sqlite3_reset(frames);
	}
	return found;
}

static bool has_companion(GHashTable *companions, guint fact, const char *module)
{
	g_autofree char *key = g_strdup_printf("%u %s", fact, module);

	return g_hash_table_contains(companions, key);
}

/* A library's second names for its functions are of no interest. */
static char *short_name_of(sqlite3_stmt *frame, bool is_program)
{
	const char *other = sql_column_text(frame, SAME_CODE_AS);
	g_autofree char *name = format_function(sql_column_text(frame, FUNCTION), SHORT_NAME_WIDTH);
	g_autofree char *other_name = NULL;

	if (!is_program || !*other)
		return g_steal_pointer(&name);
	other_name = format_function(other, SHORT_NAME_WIDTH);
	return g_strdup_printf("%s [or %s]", name, other_name);
}

static int describe_frame(sqlite3_stmt *frame, GHashTable *companions, sqlite3_stmt *update,
			  sqlite3_stmt *insert, struct error *err)
{
	const GArray *facts = runtime_facts();
	const char *function = sql_column_text(frame, FUNCTION);
	const char *module = sql_column_text(frame, MODULE);
	const char *file = sql_column_text(frame, SOURCE_FILE);
	const bool in_kernel = sqlite3_column_int(frame, KERNEL);
	const struct runtime_fact *role = NULL;
	uint32_t decided = 0;
	int rc = 0;

	for (guint i = 0; rc == 0 && i < facts->len; i++) {
		const struct runtime_fact *fact = &g_array_index(facts, struct runtime_fact, i);

		if (fact->in_kernel != in_kernel || decided & 1U << fact->trait ||
		    !any_matches(fact->modules, module) || !any_matches(fact->files, file) ||
		    !any_matches(fact->functions, function) ||
		    (fact->beside && !has_companion(companions, i, module)))
			continue;
		decided |= 1U << fact->trait;
		if (fact->trait)
			rc = add_trait(insert, frame, fact, (int)i, err);
		else
			role = fact;
	}
	sqlite3_bind_text(update, 1,
			  in_kernel ? "kernel"
			  : role    ? role->keyword
				    : "program",
			  -1, SQLITE_STATIC);
	sqlite3_bind_text(update, 2, role ? role->runtime : NULL, -1, SQLITE_STATIC);
	sqlite3_bind_text(update, 3, short_name_of(frame, !role), -1, g_free);
	sqlite3_bind_value(update, 4, sqlite3_column_value(frame, ID));
	return rc < 0 ? rc : sql_step(update, err);
}

int derive_roles(sqlite3 *db, struct error *err)
{
	g_autoptr(sqlite3_stmt) frames = NULL, update = NULL, insert = NULL;
	g_autoptr(GHashTable) companions = NULL;
	int rc = sql_run_format(
		db, err, "DELETE FROM frame_trait; REPLACE INTO session VALUES ('runtimes', %u)",
		runtimes_checksum());

	/* Sorting reads every row before the first is changed. */
	if (rc == 0)
		rc = sql_prepare(
			db,
			"SELECT id, function, module, file, kernel, same_code_as FROM frame ORDER BY +id",
			&frames, err);
	if (rc == 0)
		rc = sql_prepare(
			db,
			"UPDATE frame SET role = ?1, runtime = ?2, short_name = ?3,"
			" source = coalesce(' (' || basename(file) || ':' || line || ')', ''),"
			" has_name = function NOT GLOB '*+0x[0-9a-f]*' AND function != '[jit]'"
			" WHERE id = ?4",
			&update, err);
	if (rc == 0)
		rc = sql_prepare(
			db,
			"INSERT INTO frame_trait (frame_id, precedence, trait, kind, lock_kind,"
			" call, alignment, word_offset, word) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
			&insert, err);
	if (rc == 0)
		companions = find_companions(frames);
	while (rc >= 0 && (rc = sql_step(frames, err)) > 0)
		rc = describe_frame(frames, companions, update, insert, err);
	return rc;
}
