/* Writes rows of `counter`. A value holds from its time until the next row of its series. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "session/writer.h"

struct series_key {
	const char *name; /* must outlive the set */
	int64_t process_id;
	const char *instance; /* may be NULL */
};

struct series_set;

/* A sparse set leaves out a level that has not changed, and a rate that stays 0. */
struct series_set *series_set_new(struct session_writer *writer, bool sparse);
void series_set_free(struct series_set *set);

/* A round of readings. A series that is missing from one ends, with a NULL. */
void series_begin(struct series_set *set, int64_t time_ns);
void series_end(struct series_set *set);

void series_level(struct series_set *set, struct series_key key, int64_t value);

/*
 * Turns a running total into its growth per second, at most `most`, and dates that at the previous
 * round. What rounding or the cap holds back is carried over, so means stay true.
 */
void series_rate(struct series_set *set, struct series_key key, double total, int64_t most);
