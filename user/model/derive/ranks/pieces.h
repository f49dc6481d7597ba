/* Reads what a thread did at each moment, as far as its waits and samples tell. */
#pragma once

#include "model/derive/ranks/party.h"

struct piece_reader {
	struct party *party;
	sqlite3_stmt *evidence, *site;
	GHashTable *calls;  /* by stack, for those inside a communication library */
	GHashTable *doings; /* by state and stack */
	GArray *samples;    /* since the last stretch whose times are known */
	const struct doing *last_running;
};

/* Clear the reader even on failure. */
int piece_reader_init(struct piece_reader *reader, struct party *party, sqlite3 *db,
		      struct error *err);
void piece_reader_clear(struct piece_reader *reader);

/* Fills the member's pieces, from `start` to `end`. */
int pieces_read(struct piece_reader *reader, struct member *member, int64_t start, int64_t end,
		struct error *err);
