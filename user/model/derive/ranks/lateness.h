/* Which rank each one waited for, and what that one was doing. */
#pragma once

#include "model/derive/ranks/party.h"

void party_init(struct party *party);
void party_clear(struct party *party);

/* Adds those of a model's ranks that a JSON array lists, or with NULL all. `shift` puts its times
 * on the job's clock. */
int party_read(struct party *party, sqlite3 *db, int64_t shift, const char *ranks,
	       struct error *err);

/* Call it once, after all inputs are read. It gives each member its waits. */
void party_find_waits(struct party *party);
