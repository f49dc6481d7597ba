#include "model/derive/ranks/pieces.h"

struct sample {
	int64_t time;
	double weight;
	const struct doing *doing;
};

static GQuark quark_in(sqlite3_stmt *row, int column)
{
	return g_quark_from_string((const char *)sqlite3_column_text(row, column));
}

int piece_reader_init(struct piece_reader *reader, struct party *party, sqlite3 *db,
		      struct error *err)
{
	g_autoptr(sqlite3_stmt) inside = NULL;
	int rc;

	*reader = (struct piece_reader){ .party = party,
					 .calls = g_hash_table_new(NULL, NULL),
					 .doings = g_hash_table_new(NULL, NULL),
					 .samples =
						 g_array_new(false, false, sizeof(struct sample)) };
	rc = sql_prepare_file(db, "model/derive/ranks/evidence.sql", &reader->evidence, err);
	if (rc == 0)
		rc = sql_prepare(
			db,
			"SELECT f.short_name || coalesce(' (' || basename(f.file) || ')', ''), place"
			" FROM site JOIN stack_site USING (stack_id) JOIN frame f ON f.id = site_id"
			" WHERE stack_id = ?",
			&reader->site, err);
	if (rc == 0)
		rc = sql_prepare(db, "SELECT stack_id, call FROM communicating_stack", &inside,
				 err);
	while (rc >= 0 && (rc = sql_step(inside, err)) > 0)
		g_hash_table_insert(reader->calls, GUINT_TO_POINTER(sqlite3_column_int(inside, 0)),
				    GUINT_TO_POINTER(quark_in(inside, 1)));
	return rc;
}

void piece_reader_clear(struct piece_reader *reader)
{
	sqlite3_finalize(reader->evidence);
	sqlite3_finalize(reader->site);
	g_hash_table_unref(reader->calls);
	g_hash_table_unref(reader->doings);
	g_array_unref(reader->samples);
}

static const struct doing *doing_of(struct piece_reader *reader, GQuark state, uint32_t stack)
{
	void *key = GSIZE_TO_POINTER((size_t)state << 32 | stack), *call = NULL;
	struct doing *doing = g_hash_table_lookup(reader->doings, key);

	if (doing)
		return doing;
	doing = g_new(struct doing, 1);
	*doing = (struct doing){ .state = state, .stack = stack };
	doing->is_inside =
		g_hash_table_lookup_extended(reader->calls, GUINT_TO_POINTER(stack), NULL, &call);
	doing->call = GPOINTER_TO_UINT(call);
	sqlite3_bind_int64(reader->site, 1, stack);
	if (sqlite3_step(reader->site) == SQLITE_ROW) {
		doing->function = quark_in(reader->site, 0);
		doing->place = quark_in(reader->site, 1);
	}
	sqlite3_reset(reader->site);
	g_ptr_array_add(reader->party->doings, doing);
	g_hash_table_insert(reader->doings, key, doing);
	return doing;
}

/* With no stack, as is usual for a preemption, the thread is still where it was. */
static void add_piece(const struct piece_reader *reader, struct member *member, struct piece piece)
{
	const struct piece *last = member->pieces->len ? piece_of(member, member->pieces->len - 1)
						       : &(struct piece){ 0 };
	const bool was_queued = last->doing && last->doing->state == reader->party->runnable;

	piece.queued_before = last->queued_before + (was_queued ? last->end - last->start : 0);
	piece.is_inside =
		piece.doing && (piece.doing->stack ? piece.doing->is_inside : last->is_inside);
	piece.worked = piece.doing && piece.doing->stack && !piece.is_inside &&
				       piece.doing->state == reader->party->running
			       ? piece.doing
			       : last->worked;
	if (piece.end > piece.start)
		g_array_append_val(member->pieces, piece);
}

/* A thread that was preempted goes on running from the same place. */
static void note_place(struct piece_reader *reader, const struct doing *doing)
{
	const struct party *party = reader->party;

	if (doing && doing->stack &&
	    (doing->state == party->running || doing->state == party->runnable))
		reader->last_running = doing_of(reader, party->running, doing->stack);
}

/* The samples share the time by their weights, in their order. */
static void fill_gap(struct piece_reader *reader, struct member *member, int64_t start, int64_t end)
{
	const struct sample *samples = (const struct sample *)reader->samples->data;
	double left = 0;

	for (guint i = 0; i < reader->samples->len; i++)
		left += samples[i].weight;
	for (guint i = 0; i < reader->samples->len; i++) {
		const int64_t until = i + 1 == reader->samples->len
					      ? end
					      : start + (int64_t)((double)(end - start) *
								  samples[i].weight / left);

		add_piece(
			reader, member,
			(struct piece){ start, until, samples[i].time, .doing = samples[i].doing });
		note_place(reader, samples[i].doing);
		left -= samples[i].weight;
		start = until;
	}
	add_piece(reader, member, (struct piece){ start, end, .doing = reader->last_running });
	g_array_set_size(reader->samples, 0);
}

int pieces_read(struct piece_reader *reader, struct member *member, int64_t start, int64_t end,
		struct error *err)
{
	sqlite3_stmt *row = reader->evidence;
	int rc;

	reader->last_running = doing_of(reader, reader->party->running, 0);
	end = MAX(start, end);
	sqlite3_bind_int64(row, 1, member->thread_id);
	while ((rc = sql_step(row, err)) > 0) {
		const GQuark state = quark_in(row, 2);
		const int64_t seen = member_time(member, row, 0),
			      until = member_time(member, row, 1);
		const int weight = sqlite3_column_int(row, 4);
		struct piece piece = { CLAMP(seen, start, end), .seen = seen };

		if (state)
			piece.doing = doing_of(reader, state, (uint32_t)sqlite3_column_int(row, 3));
		if (state && weight > 0) {
			g_array_append_vals(reader->samples,
					    &(struct sample){ seen, weight, piece.doing }, 1);
			continue;
		}
		piece.end = CLAMP(until, piece.start, end);
		note_place(reader, piece.doing);
		fill_gap(reader, member, start, piece.start);
		add_piece(reader, member, piece);
		note_place(reader, piece.doing);
		start = piece.end;
	}
	fill_gap(reader, member, start, end);
	return rc;
}
