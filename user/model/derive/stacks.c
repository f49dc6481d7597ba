#include "model/derive/stacks.h"
#include "model/derive/steps.h"

#include "model/derive/frames.h"
#include "model/json_ids.h"

struct stack_aliases {
	GHashTable *by_trace;
};

struct builder {
	struct frames *frames;
	sqlite3_stmt *insert;
	GHashTable *by_digest; /* so that the stacks need not stay in memory */
	GArray *locations, *frame_ids;
	GString *json;
};

static int expand(struct builder *builder, struct error *err)
{
	g_array_set_size(builder->frame_ids, 0);
	for (guint i = 0; i < builder->locations->len; i++) {
		const uint32_t *uses;
		size_t count;
		int rc = frames_at(builder->frames, g_array_index(builder->locations, uint32_t, i),
				   &uses, &count, err);

		if (rc < 0)
			return rc;
		g_array_append_vals(builder->frame_ids, uses, count);
	}
	return 0;
}

static char *digest_of(const struct builder *builder, const char *status)
{
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_MD5);

	g_checksum_update(digest, (const guchar *)status, -1);
	if (builder->frame_ids->len)
		g_checksum_update(digest, (const guchar *)builder->frame_ids->data,
				  (gssize)(builder->frame_ids->len * sizeof(uint32_t)));
	return g_strdup(g_checksum_get_string(digest));
}

static int insert_stack(struct builder *builder, sqlite3_stmt *trace, struct error *err)
{
	const uint32_t *ids = (const uint32_t *)builder->frame_ids->data;

	json_ids_format(builder->json, ids, builder->frame_ids->len);
	for (int i = 0; i < 3; i++)
		sqlite3_bind_value(builder->insert, i + 1, sqlite3_column_value(trace, i));
	sqlite3_bind_text(builder->insert, 4, builder->json->str, -1, SQLITE_STATIC);
	return sql_step(builder->insert, err);
}

/* With no `aliases`, each trace is a stack of its own. */
static int add_stack(struct builder *builder, sqlite3_stmt *trace, struct stack_aliases *aliases,
		     struct error *err)
{
	void *id = GSIZE_TO_POINTER(sqlite3_column_int64(trace, 0)), *first;
	g_autofree char *digest = NULL;
	int rc;

	json_ids_parse(builder->locations, sql_column_text(trace, 3));
	rc = expand(builder, err);
	if (rc < 0)
		return rc;
	if (!aliases)
		return insert_stack(builder, trace, err);
	digest = digest_of(builder, sql_column_text(trace, 1));
	first = g_hash_table_lookup(builder->by_digest, digest);
	g_hash_table_insert(aliases->by_trace, id, first ?: id);
	if (first)
		return 0;
	g_hash_table_insert(builder->by_digest, g_steal_pointer(&digest), id);
	return insert_stack(builder, trace, err);
}

static int add_stacks(sqlite3 *db, struct stack_aliases *aliases, struct error *err)
{
	g_autoptr(GHashTable) by_digest =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) locations = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) frame_ids = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GString) json = g_string_new(NULL);
	g_autoptr(sqlite3_stmt) traces = NULL;
	struct builder builder = {
		.by_digest = by_digest,
		.locations = locations,
		.frame_ids = frame_ids,
		.json = json,
	};
	int rc = frames_derive(db, &builder.frames, err);

	if (rc == 0)
		rc = sql_prepare(db, "INSERT INTO stack VALUES (?, ?, ?, ?)", &builder.insert, err);
	if (rc == 0)
		rc = sql_prepare(db, "SELECT id, status, depth, locations FROM trace", &traces,
				 err);
	while (rc >= 0 && (rc = sql_step(traces, err)) > 0)
		rc = add_stack(&builder, traces, aliases, err);
	sqlite3_finalize(builder.insert);
	frames_free(builder.frames);
	return rc;
}

int64_t stack_alias(const struct stack_aliases *aliases, int64_t trace_id)
{
	return (int64_t)GPOINTER_TO_SIZE(
		g_hash_table_lookup(aliases->by_trace, GSIZE_TO_POINTER(trace_id)));
}

static void alias_function(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	int64_t id = stack_alias(sqlite3_user_data(context), sqlite3_value_int64(args[0]));

	if (id)
		sqlite3_result_int64(context, id);
}

static int rename_stacks(sqlite3 *db, struct stack_aliases *aliases, struct error *err)
{
	static const char updates[] =
		"SELECT group_concat(printf('UPDATE \"%w\" SET \"%w\" = stack_alias(\"%w\")', "
		"t.name, c.name, c.name), ';') FROM sqlite_schema t, pragma_table_info(t.name) c "
		"WHERE t.type = 'table' AND c.name GLOB '*stack_id'";
	g_autofree char *sql = sql_text(db, updates);
	int rc;

	sqlite3_create_function(db, "stack_alias", 1, SQLITE_UTF8, aliases, alias_function, NULL,
				NULL);
	rc = sql ? sql_run(db, sql, err) : sql_fail(db, err);
	sqlite3_create_function(db, "stack_alias", 1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
	return rc;
}

int derive_stacks(sqlite3 *db, struct stack_aliases **aliases, struct error *err)
{
	int rc;

	*aliases = g_new(struct stack_aliases, 1);
	(*aliases)->by_trace = g_hash_table_new(NULL, NULL);
	rc = add_stacks(db, *aliases, err);
	return rc < 0 ? rc : rename_stacks(db, *aliases, err);
}

void stack_aliases_free(struct stack_aliases *aliases)
{
	if (aliases)
		g_hash_table_unref(aliases->by_trace);
	g_free(aliases);
}

int derive_missing_stacks(sqlite3 *db, struct error *err)
{
	if (!sql_int(db, "SELECT 1 FROM trace WHERE NOT EXISTS (SELECT 1 FROM stack)", 0))
		return 0;
	return add_stacks(db, NULL, err);
}
