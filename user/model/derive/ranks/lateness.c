#include "model/derive/ranks/lateness.h"

#include "model/derive/ranks/meetings.h"
#include "model/derive/ranks/pieces.h"
#include "model/derive/ranks/sampled.h"
#include "model/model.h"

static void free_member(void *data)
{
	struct member *member = data;

	g_array_unref(member->pieces);
	g_array_unref(member->waits);
	g_array_unref(member->transfers);
	g_free(member);
}

void party_init(struct party *party)
{
	*party = (struct party){ .members = g_ptr_array_new_with_free_func(free_member),
				 .doings = g_ptr_array_new_with_free_func(g_free),
				 .meetings = meetings_new(),
				 .running = g_quark_from_static_string("running"),
				 .runnable = g_quark_from_static_string("runnable") };
}

void party_clear(struct party *party)
{
	g_ptr_array_unref(party->members);
	g_ptr_array_unref(party->doings);
	g_hash_table_unref(party->meetings);
}

int party_read(struct party *party, sqlite3 *db, int64_t shift, const char *ranks,
	       struct error *err)
{
	g_autoptr(sqlite3_stmt) threads = NULL;
	const int64_t period = model_int(db, "sample_period_ns", 0);
	struct piece_reader reader;
	int rc = piece_reader_init(&reader, party, db, err);

	party->sample_period = MAX(party->sample_period, period);
	if (rc == 0)
		rc = sql_prepare_file(db, "model/derive/ranks/members.sql", &threads, err);
	if (rc == 0)
		sqlite3_bind_text(threads, 1, ranks, -1, SQLITE_STATIC);
	while (rc >= 0 && (rc = sql_step(threads, err)) > 0) {
		struct member *member = g_new(struct member, 1);

		*member = (struct member){
			.thread_id = sqlite3_column_int64(threads, 0),
			.rank = sqlite3_column_int64(threads, 1),
			.shift = CLAMP(shift, INT64_MIN / 4, INT64_MAX / 4),
			.launch = sqlite3_column_int64(threads, 2),
			.pieces = g_array_new(false, false, sizeof(struct piece)),
			.waits = g_array_new(false, false, sizeof(struct rank_wait)),
			.transfers = g_array_new(false, false, sizeof(struct transfer)),
		};
		g_ptr_array_add(party->members, member);
		rc = pieces_read(&reader, member, member_time(member, threads, 3),
				 member_time(member, threads, 4), err);
		if (rc == 0)
			rc = meetings_read(party, member, db, err);
	}
	piece_reader_clear(&reader);
	return rc;
}

void party_find_waits(struct party *party)
{
	if (!party_is_traced(party)) {
		sampled_find_waits(party);
		return;
	}
	for (guint i = 0; i < party->members->len; i++)
		meetings_find_waits(party->members->pdata[i]);
}
