/* Matches the parts of each traced message and collective, to find who waited for whom. */
#pragma once

#include "model/derive/ranks/party.h"

GHashTable *meetings_new(void);

/* Notes the member's arrivals, and gives it a wait for each call that may hold one. */
int meetings_read(struct party *party, struct member *member, sqlite3 *db, struct error *err);

/* Once all have arrived: cuts each of those waits to when the late rank came, or drops it. */
void meetings_find_waits(struct member *member);
