/* Reads raw/, whether it is finished, cut short, damaged or still being written. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "session/batch.h"
#include "session/position.h"
#include "session/time_range.h"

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
	/* Only the events between these. Zero leaves that side open. */
	struct session_position from, to;
	/* If not NULL, only the events that meet it. definitions_done may still change it. */
	const struct time_range *range;
};

int session_read(const char *session_dir, const struct session_visitor *visitor,
		 struct session_health *health, struct error *err);

/* Whether a collector is writing to it now. */
bool session_is_live(const char *session_dir);

bool session_has_segments(const char *session_dir);

/* The size of raw/; 0 if it cannot be read. */
int64_t session_raw_bytes(const char *session_dir);

/* Changes whenever raw/ does. It fails for a session that is in a newer format or unreadable. */
int session_fingerprint(const char *session_dir, uint64_t *fingerprint, struct error *err);

/* The failure for a session, or its database, whose format is above SESSION_FORMAT. */
int session_refuse_newer(const char *path, int64_t format, struct error *err);
