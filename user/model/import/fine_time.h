/* A trace's microseconds, read as exact decimals: a double cannot hold a 19-digit timestamp. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FINE_PER_NS 1000000000

struct fine_time {
	int64_t ns;   /* rounded down */
	int32_t fine; /* the rest, from 0 to FINE_PER_NS - 1 */
};

/* False if the text is no decimal number, or is beyond 4e18 ns either way. */
bool fine_time_parse(const char *text, size_t length, struct fine_time *time);

/* Likewise for a number that has no unit, however it is written: 4096, 4096.0 or 4.096e3. */
bool whole_number_parse(const char *text, int64_t *number);

/* These round to the nearest nanosecond, halves upwards. */
int64_t fine_time_round(struct fine_time time);
int64_t fine_time_between(struct fine_time start, struct fine_time end);
