#include "model/import/trace_pairs.h"

/* An end looks at this many of the open spans that have its id, so that the work stays linear. */
#define SPANS_TRIED 64

/* A name or a category. Edges hold its number, which is quicker to sort than the text. */
struct word {
	char *text;
	guint number;
	guint open;	  /* ranges of this name on the current thread */
	bool ends_ranges; /* some E has this name */
};

struct open_edge {
	struct trace_edge edge;
	struct word *name;
};

struct trace_pairs {
	sqlite3 *db;
	sqlite3_stmt *add_edge, *add_async_edge;
	GHashTable *by_text;
	GPtrArray *words; /* by number; the first stands for NULL */
	GArray *open;	  /* of struct open_edge, innermost last */
	pair_handler *handle;
	void *context;
	struct unpaired unpaired;
};

static void free_word(void *word)
{
	g_free(((struct word *)word)->text);
	g_free(word);
}

int trace_pairs_new(sqlite3 *db, struct trace_pairs **out, struct error *err)
{
	struct trace_pairs *pairs = *out = g_new0(struct trace_pairs, 1);
	/* SQLite sorts them, on disk if need be. An edge with no category is an end. */
	int rc = sql_run(db,
			 "CREATE TEMP TABLE trace_edge (thread_id, ns, fine, name, category);"
			 "CREATE TEMP TABLE async_edge (thread_id, ns, fine, name, category,"
			 " process_id, key)",
			 err);

	pairs->db = db;
	pairs->by_text = g_hash_table_new(g_str_hash, g_str_equal);
	pairs->words = g_ptr_array_new_with_free_func(free_word);
	pairs->open = g_array_new(FALSE, FALSE, sizeof(struct open_edge));
	g_ptr_array_add(pairs->words, g_new0(struct word, 1));
	if (rc >= 0)
		rc = sql_prepare(db, "INSERT INTO trace_edge VALUES (?, ?, ?, ?, ?)",
				 &pairs->add_edge, err);
	if (rc >= 0)
		rc = sql_prepare(db, "INSERT INTO async_edge VALUES (?, ?, ?, ?, ?, ?, ?)",
				 &pairs->add_async_edge, err);
	return rc;
}

void trace_pairs_free(struct trace_pairs *pairs)
{
	sqlite3_finalize(pairs->add_edge);
	sqlite3_finalize(pairs->add_async_edge);
	g_hash_table_unref(pairs->by_text);
	g_ptr_array_unref(pairs->words);
	g_array_unref(pairs->open);
	g_free(pairs);
}

static struct word *word_of(struct trace_pairs *pairs, const char *text)
{
	struct word *word =
		text ? g_hash_table_lookup(pairs->by_text, text) : pairs->words->pdata[0];

	if (word)
		return word;
	word = g_new(struct word, 1);
	*word = (struct word){ .text = g_strdup(text), .number = pairs->words->len };
	g_ptr_array_add(pairs->words, word);
	g_hash_table_insert(pairs->by_text, word->text, word);
	return word;
}

int trace_pairs_add(struct trace_pairs *pairs, const struct trace_edge *edge, struct error *err)
{
	sqlite3_stmt *stmt = edge->key ? pairs->add_async_edge : pairs->add_edge;
	struct word *name = word_of(pairs, edge->name);

	sqlite3_bind_int64(stmt, 1, edge->thread_id);
	sqlite3_bind_int64(stmt, 2, edge->time.ns);
	sqlite3_bind_int(stmt, 3, edge->time.fine);
	sqlite3_bind_int64(stmt, 4, name->number);
	if (edge->begins)
		sqlite3_bind_int64(stmt, 5, word_of(pairs, edge->category)->number);
	else
		sqlite3_bind_null(stmt, 5);
	if (edge->key) {
		sqlite3_bind_int64(stmt, 6, edge->process_id);
		sqlite3_bind_text(stmt, 7, edge->key, -1, SQLITE_STATIC);
	}
	name->ends_ranges |= !edge->key && !edge->begins && *edge->name;
	return sql_step(stmt, err);
}

static struct open_edge read_edge(const struct trace_pairs *pairs, sqlite3_stmt *row)
{
	struct word *name = pairs->words->pdata[sqlite3_column_int(row, 3)];
	const struct word *category = pairs->words->pdata[sqlite3_column_int(row, 4)];
	const struct trace_edge edge = {
		.thread_id = sqlite3_column_int64(row, 0),
		.time = { sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2) },
		.begins = sqlite3_column_type(row, 4) != SQLITE_NULL,
		.category = category->text,
		.name = name->text,
	};

	return (struct open_edge){ edge, name };
}

static const struct open_edge *innermost(const struct trace_pairs *pairs)
{
	return &g_array_index(pairs->open, struct open_edge, pairs->open->len - 1);
}

static void pop_range(struct trace_pairs *pairs)
{
	innermost(pairs)->name->open--;
	g_array_set_size(pairs->open, pairs->open->len - 1);
}

/*
 * An E closes the innermost range of its name, and those inside that one have lost their ends. Some
 * writers give an E no name, or another one. It then closes the innermost range, unless that is of
 * a kind whose ends are named.
 */
static int end_range(struct trace_pairs *pairs, const struct open_edge *end, struct error *err)
{
	const bool is_named = *end->name->text;
	int rc;

	if (!pairs->open->len ||
	    (is_named && !end->name->open && innermost(pairs)->name->ends_ranges)) {
		pairs->unpaired.ends++;
		return 0;
	}
	for (; is_named && end->name->open && innermost(pairs)->name != end->name; pop_range(pairs))
		pairs->unpaired.begins++;
	rc = pairs->handle(pairs->context, &innermost(pairs)->edge, &end->edge, err);
	pop_range(pairs);
	return rc;
}

static void leave_thread(struct trace_pairs *pairs)
{
	for (; pairs->open->len; pop_range(pairs))
		pairs->unpaired.begins++;
}

static int pair_ranges(struct trace_pairs *pairs, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(pairs->db,
			     "SELECT * FROM trace_edge ORDER BY thread_id, ns, fine, rowid", &rows,
			     err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const struct open_edge next = read_edge(pairs, rows);

		if (pairs->open->len && innermost(pairs)->edge.thread_id != next.edge.thread_id)
			leave_thread(pairs);
		if (next.edge.begins) {
			next.name->open++;
			g_array_append_val(pairs->open, next);
		} else {
			rc = end_range(pairs, &next, err);
		}
	}
	leave_thread(pairs);
	return rc;
}

/* Writers reuse ids, as clang does, so the same thread or process decides between spans. */
static int end_span(struct trace_pairs *pairs, const struct open_edge *end, struct error *err)
{
	const struct open_edge *open = (const void *)pairs->open->data;
	const int count = (int)pairs->open->len;
	int best = -1, best_score = -1, rc;

	for (int i = count - 1; i >= MAX(0, count - SPANS_TRIED); i--) {
		const int score = (open[i].edge.thread_id == end->edge.thread_id) +
				  (open[i].edge.process_id == end->edge.process_id);

		if ((open[i].name == end->name || !*end->name->text) && score > best_score) {
			best = i;
			best_score = score;
		}
	}
	if (best < 0) {
		pairs->unpaired.asynchronous++;
		return 0;
	}
	rc = pairs->handle(pairs->context, &open[best].edge, &end->edge, err);
	g_array_remove_index(pairs->open, best);
	return rc;
}

static void leave_key(struct trace_pairs *pairs)
{
	pairs->unpaired.asynchronous += pairs->open->len;
	g_array_set_size(pairs->open, 0);
}

static int pair_spans(struct trace_pairs *pairs, struct error *err)
{
	g_autoptr(GString) key = g_string_new(NULL);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(pairs->db, "SELECT * FROM async_edge ORDER BY key, ns, fine, rowid",
			     &rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		struct open_edge next = read_edge(pairs, rows);

		if (!g_str_equal(key->str, sql_column_text(rows, 6))) {
			leave_key(pairs);
			g_string_assign(key, sql_column_text(rows, 6));
		}
		next.edge.key = key->str;
		next.edge.process_id = sqlite3_column_int64(rows, 5);
		if (next.edge.begins)
			g_array_append_val(pairs->open, next);
		else
			rc = end_span(pairs, &next, err);
	}
	leave_key(pairs);
	return rc;
}

int trace_pairs_finish(struct trace_pairs *pairs, pair_handler *handle, void *context,
		       struct unpaired *unpaired, struct error *err)
{
	int rc;

	pairs->handle = handle;
	pairs->context = context;
	rc = pair_ranges(pairs, err) ?: pair_spans(pairs, err);
	*unpaired = pairs->unpaired;
	return rc ?: sql_run(pairs->db, "DROP TABLE trace_edge; DROP TABLE async_edge", err);
}
