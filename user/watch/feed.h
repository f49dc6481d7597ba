/* A watcher's view of the recording: the collector's bulletins, and the records that they announce.
 */
#pragma once

#include "model/model.h"
#include "session/tail.h"
#include "session/watch_link.h"

struct checkpoint {
	int64_t time_ns;
	struct session_position position;
};

struct feed {
	const struct watch_link *link;
	struct session_tail *tail;
	struct bulletin latest;
	GArray *checkpoints; /* one for each recent bulletin, oldest first */
	bool has_ended;	     /* the collector has hung up */
};

void feed_init(struct feed *feed, const struct watch_link *link);
void feed_clear(struct feed *feed);

/* Takes the bulletins that have come, and visits their records. Returns whether there was one. */
bool feed_receive(struct feed *feed, record_visitor *visit, void *context);

void feed_send(const struct feed *feed, const struct watch_request *request);

/* The last one at or before that time, or else the oldest. */
struct checkpoint feed_checkpoint(const struct feed *feed, int64_t time_ns);
void feed_forget_before(struct feed *feed, int64_t time_ns);

/* Any thread may call this. */
int feed_open_window(const struct watch_link *link, struct session_position from,
		     struct session_position to, struct model **model, struct error *err);

/* The index of a field that this release always writes. */
size_t batch_column(const struct record_batch *batch, const char *name);
