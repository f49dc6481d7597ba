#include "model/derive/wakers.h"

#include <string.h>

enum waker_field {
	KIND,
	STACK,
	TID,
	PID,
	ID,
	NAME,
	WAKER_FIELDS
};

struct verdict {
	const char *kind; /* interned; NULL if the frames do not say */
	bool has_user_frames;
};

struct waker_judge {
	int columns[WAKER_FIELDS], parameters[WAKER_FIELDS]; /* -1 for one that is not there */
	sqlite3_stmt *query;
	GHashTable *verdicts; /* by stack */
};

int waker_judge_new(sqlite3 *db, const struct record_type *type, const GArray *fields,
		    struct waker_judge **judge, struct error *err)
{
	static const char *const names[] = { "waker_kind", "waker_stack_id", "waker_tid",
					     "waker_pid",  "waker_id",	     "waker_name" };

	*judge = g_new0(struct waker_judge, 1);
	(*judge)->verdicts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (int field = 0; field < WAKER_FIELDS; field++) {
		(*judge)->columns[field] = (*judge)->parameters[field] = -1;
		for (guint i = 0; i < fields->len; i++) {
			const guint column = g_array_index(fields, guint, i);

			if (strcmp(type->fields[column].name, names[field]) != 0 ||
			    (type->fields[column].kind == FIELD_TEXT) !=
				    (field == KIND || field == NAME))
				continue;
			(*judge)->columns[field] = (int)column;
			(*judge)->parameters[field] = (int)i;
		}
	}
	return sql_prepare(
		db,
		"SELECT kind, (SELECT depth > 0 FROM stack WHERE id = ?1) FROM stack_trait"
		" WHERE stack_id = ?1 AND trait = 'waker' ORDER BY precedence LIMIT 1",
		&(*judge)->query, err);
}

void waker_judge_free(struct waker_judge *judge)
{
	if (!judge)
		return;
	sqlite3_finalize(judge->query);
	g_hash_table_destroy(judge->verdicts);
	g_free(judge);
}

int waker_judge_stack_column(const struct waker_judge *judge)
{
	return judge->columns[STACK];
}

static const struct verdict *verdict_on(struct waker_judge *judge, int64_t stack_id)
{
	struct verdict *verdict = g_hash_table_lookup(judge->verdicts, GSIZE_TO_POINTER(stack_id));

	if (verdict)
		return verdict;
	verdict = g_new0(struct verdict, 1);
	sqlite3_bind_int64(judge->query, 1, stack_id);
	if (sqlite3_step(judge->query) == SQLITE_ROW) {
		verdict->kind = g_intern_string((const char *)sqlite3_column_text(judge->query, 0));
		verdict->has_user_frames = sqlite3_column_int(judge->query, 1);
	}
	sqlite3_reset(judge->query);
	g_hash_table_insert(judge->verdicts, GSIZE_TO_POINTER(stack_id), verdict);
	return verdict;
}

static void clear_field(const struct waker_judge *judge, enum waker_field field,
			sqlite3_stmt *insert, int first)
{
	if (judge->parameters[field] >= 0)
		sqlite3_bind_null(insert, first + judge->parameters[field]);
}

void waker_judge_rebind(struct waker_judge *judge, const struct record_batch *batch, size_t row,
			int64_t stack_id, sqlite3_stmt *insert, int first)
{
	const struct verdict *verdict = verdict_on(judge, stack_id);
	const int *columns = judge->columns;
	const char *kind;

	if (columns[KIND] < 0 || columns[TID] < 0)
		return;
	kind = batch_text(batch, row, (size_t)columns[KIND]);
	if (verdict->kind && g_strcmp0(kind, verdict->kind) != 0 &&
	    (strcmp(verdict->kind, "thread") != 0 ||
	     batch_int(batch, row, (size_t)columns[TID]) > 0)) {
		kind = verdict->kind;
		sqlite3_bind_text(insert, first + judge->parameters[KIND], kind, -1, SQLITE_STATIC);
		/* Those frames are the bystander's. */
		if (strcmp(kind, "thread") != 0 && verdict->has_user_frames)
			clear_field(judge, STACK, insert, first);
	}
	for (enum waker_field field = TID; kind && strcmp(kind, "thread") != 0 && field <= NAME;
	     field++)
		clear_field(judge, field, insert, first);
}
