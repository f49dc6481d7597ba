/* The time that records cover, by which a reader skips those that it does not need. */
#pragma once

#include <string.h>

#include "session/record.h"

struct time_range {
	int64_t first_ns, last_ns;
};

#define ALL_TIME ((struct time_range){ INT64_MIN, INT64_MAX })
#define NO_TIME ((struct time_range){ INT64_MAX, INT64_MIN })

/* The columns of a type's instants. Both are -1 if it has none, and then it covers all time. */
struct time_columns {
	int first, last;
};

static inline struct time_columns time_columns_of(const struct record_type *type)
{
	struct time_columns columns = { -1, -1 };

	for (int i = 0; type->fields[i].name; i++) {
		const char *name = type->fields[i].name;

		if (strcmp(name, "start_ns") == 0 || strcmp(name, "time_ns") == 0)
			columns.first = i;
		else if (strcmp(name, "end_ns") == 0)
			columns.last = i;
	}
	if (columns.first < 0 || columns.last < 0)
		columns.last = columns.first;
	return columns;
}

/* `cells` has one column after another. What has no end goes on for ever. */
static inline struct time_range time_range_of_row(struct time_columns columns, const int64_t *cells,
						  size_t rows, size_t row)
{
	int64_t last_ns;

	if (columns.first < 0)
		return ALL_TIME;
	last_ns = cells[(size_t)columns.last * rows + row];
	return (struct time_range){ cells[(size_t)columns.first * rows + row],
				    last_ns == RECORD_NULL ? INT64_MAX : last_ns };
}

static inline bool time_ranges_meet(struct time_range a, struct time_range b)
{
	return a.first_ns <= b.last_ns && b.first_ns <= a.last_ns;
}
