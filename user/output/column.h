/* A column's name says how its values read. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

enum column_kind {
	COLUMN_PLAIN,	 /* text, or a count */
	COLUMN_DURATION, /* any other *_ns */
	COLUMN_INSTANT,	 /* start_ns, end_ns, time_ns, woken_ns, *_at_ns: shown from the origin */
	COLUMN_PERCENT,	 /* *_pct, from 0 to 100 */
	COLUMN_BYTES,	 /* bytes, *_bytes */
	COLUMN_NUMBER,	/* id, pid, tid, cpu, rank, line, result and *_ those: digits not grouped */
	COLUMN_ADDRESS, /* address, *_address */
	COLUMN_FUNCTION,  /* function, *_function: shortened to fit */
	COLUMN_STACK,	  /* stack_id, *_stack_id: can be expanded */
	COLUMN_BAR,	  /* bar: a percentage to draw; left out of CSV and JSON */
	COLUMN_ESTIMATED, /* estimated, X_estimated: puts "~" before all durations, or X_ns */
	COLUMN_HINT, /* tone, which colours the row, and section_key, to select by: not shown */
};

enum column_kind column_kind(const char *name);

/* "max_wait_ns" gives "Max wait". The caller frees it. */
char *column_title(const char *name);

/* A value as people read it, not yet escaped; "-" for NULL. The caller frees it. */
char *column_text(enum column_kind kind, sqlite3_value *value, int64_t origin_ns);

/* A blob as SQL's hex() writes it, for g_free. NULL for any other value. */
char *column_hex(sqlite3_value *value);
