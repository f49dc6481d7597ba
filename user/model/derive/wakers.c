#include "model/derive/wakers.h"

struct verdict {
	const char *kind; /* NULL if the frames do not say */
	bool has_user_frames;
};

struct waker_judge {
	struct off_cpu_store *store;
	const char *thread; /* that kind, as a text of the store */
	sqlite3_stmt *query;
	GHashTable *verdicts; /* by stack */
};

int waker_judge_new(sqlite3 *db, struct off_cpu_store *store, struct waker_judge **judge,
		    struct error *err)
{
	*judge = g_new(struct waker_judge, 1);
	**judge = (struct waker_judge){
		.store = store,
		.thread = off_cpu_text(store, "thread"),
		.verdicts = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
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

static const struct verdict *verdict_on(struct waker_judge *judge, int64_t stack_id)
{
	struct verdict *verdict = g_hash_table_lookup(judge->verdicts, GSIZE_TO_POINTER(stack_id));

	if (verdict)
		return verdict;
	verdict = g_new0(struct verdict, 1);
	sqlite3_bind_int64(judge->query, 1, stack_id);
	if (sqlite3_step(judge->query) == SQLITE_ROW) {
		verdict->kind = off_cpu_text(judge->store,
					     (const char *)sqlite3_column_text(judge->query, 0));
		verdict->has_user_frames = sqlite3_column_int(judge->query, 1);
	}
	sqlite3_reset(judge->query);
	g_hash_table_insert(judge->verdicts, GSIZE_TO_POINTER(stack_id), verdict);
	return verdict;
}

void waker_judge_correct(struct waker_judge *judge, struct off_cpu_values *wait)
{
	struct off_cpu_detail *detail = &wait->detail;
	const struct verdict *verdict = verdict_on(judge, or_zero(detail->waker_stack_id));
	const char **kind = &wait->group.waker_kind;

	if (verdict->kind && verdict->kind != *kind &&
	    (verdict->kind != judge->thread || detail->waker_tid > 0)) {
		*kind = verdict->kind;
		/* Those frames are the bystander's. */
		if (*kind != judge->thread && verdict->has_user_frames)
			detail->waker_stack_id = RECORD_NULL;
	}
	if (*kind && *kind != judge->thread) {
		detail->waker_id = detail->waker_pid = detail->waker_tid = RECORD_NULL;
		detail->waker_name = NULL;
	}
}
