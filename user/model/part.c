#include "model/part.h"

#include "base/clock.h"
#include "model/bounds.h"
#include "session/reader.h"

/* On each side of the span. Idleness, causes and stalls are judged by what surrounds a wait. */
#define CONTEXT_NS (5 * NS_PER_S)
/* A smaller recording loads whole in about a second. */
#define LEAST_RAW_BYTES (8 << 20)

bool part_is_possible(sqlite3 *db)
{
	return model_int(db, "end_ns", 0) > 0 &&
	       !sql_int(
		       db,
		       "SELECT 1 FROM session WHERE key IN ('capture_range', 'keep_ns', 'storage_limit_bytes')",
		       0);
}

int part_choose(sqlite3 *db, const char *session_dir, const struct model_filter *filter,
		struct time_range *part, struct error *err)
{
	const struct span whole = { .start = model_int(db, "start_ns", 0),
				    .end = model_int(db, "end_ns", 0) };
	struct span bounds;

	*part = ALL_TIME;
	if (!filter || whole.start <= 0 || whole.end <= whole.start || whole.end > INT64_MAX / 2 ||
	    !part_is_possible(db))
		return 0;
	bounds = bounds_of(filter, whole);
	if (bounds.end <= bounds.start ||
	    bounds.end - bounds.start + 2 * CONTEXT_NS > (whole.end - whole.start) / 2 ||
	    session_raw_bytes(session_dir) < LEAST_RAW_BYTES)
		return 0;
	*part = (struct time_range){ MAX(bounds.start - CONTEXT_NS, whole.start),
				     MIN(bounds.end + CONTEXT_NS, whole.end) };
	return sql_run_format(
		db, err,
		"REPLACE INTO session VALUES ('part_start_ns', %lld), ('part_end_ns', %lld)",
		(long long)part->first_ns, (long long)part->last_ns);
}

bool model_is_part(sqlite3 *db)
{
	return model_int(db, "part_end_ns", 0) != 0;
}
