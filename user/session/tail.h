/* Reads each record of a session once, as it is written. */
#pragma once

#include "session/batch.h"
#include "session/position.h"

struct session_tail;

/* The descriptor stays the caller's. */
struct session_tail *session_tail_new(int session_fd);
void session_tail_free(struct session_tail *tail);

/* Visits all up to `end` that is new. What was aged out or is damaged is skipped. */
void session_tail_read(struct session_tail *tail, struct session_position end,
		       record_visitor *visit, void *context);

/* Visits the rest of a session that was closed. Returns where one more segment would start. */
struct session_position session_tail_finish(struct session_tail *tail, record_visitor *visit,
					    void *context);

/* Of the segment that is being visited, or was last. */
struct session_position session_tail_segment_start(const struct session_tail *tail);
