/* Reads raw/, whether it is finished, cut short, damaged or still being written. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "session/record.h"

/* Records of one type. The type stays at one address, and valid, for the whole reading. */
struct record_batch {
	const struct record_type *type;
	size_t rows;
	const int64_t *cells;
	const char *const *texts;
	const uint32_t *ids;
};

/* RECORD_NULL for a NULL of any kind of field. */
static inline int64_t batch_int(const struct record_batch *batch, size_t row, size_t column)
{
	return batch->cells[column * batch->rows + row];
}

/* Valid UTF-8, or NULL. */
static inline const char *batch_text(const struct record_batch *batch, size_t row, size_t column)
{
	int64_t index = batch_int(batch, row, column);

	return index == RECORD_NULL ? NULL : batch->texts[index];
}

static inline struct id_list batch_list(const struct record_batch *batch, size_t row, size_t column)
{
	const uint32_t *list = batch->ids + batch_int(batch, row, column);

	return (struct id_list){ list + 1, list[0] };
}

typedef int record_visitor(void *context, const struct record_batch *batch, struct error *err);

struct session_health {
	bool ended_cleanly;
	int64_t aged_segments;	 /* the oldest, which are gone */
	int64_t damaged_chunks;	 /* or missing */
	int64_t repaired_chunks; /* of those, the ones that were rebuilt from parity */
};

/* All definitions come first, in the order written. */
struct session_visitor {
	void *context;
	record_visitor *records;
	int (*definitions_done)(void *context, struct error *err); /* may be NULL */
};

int session_read(const char *session_dir, const struct session_visitor *visitor,
		 struct session_health *health, struct error *err);

/* Whether a collector is writing to it now. */
bool session_is_live(const char *session_dir);

/* Changes whenever raw/ does. It fails for a session that is in a newer format or unreadable. */
int session_fingerprint(const char *session_dir, uint64_t *fingerprint, struct error *err);

/* The failure for a session, or its database, whose format is above SESSION_FORMAT. */
int session_refuse_newer(const char *path, int64_t format, struct error *err);
