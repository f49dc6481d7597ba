/* Turns apps' calls, however they came, into records. No field of a call is trusted. */
#pragma once

#include "record/sources/marks/state.h"

void sink_init(struct mark_sink *sink, struct recording *recording);
void sink_clear(struct mark_sink *sink);

struct mark_client *sink_open_client(const struct process *process);
/* Writes what it left open, and frees it. `end_ns` is when it ended. */
void sink_close_client(struct mark_sink *sink, struct mark_client *client, uint64_t end_ns);
/* Writes the definitions that have changed, or that the segment lacks. */
void sink_tick_client(struct mark_sink *sink, struct mark_client *client);

/* Calls come in order of time. The payload is followed by a NUL. */
void sink_take(struct mark_sink *sink, struct mark_client *client, uint32_t thread_id,
	       const struct mark_call *call, const char *payload);

/* The same, for an arena. */
struct consumer sink_consumer(struct mark_sink *sink);

/* Makes a domain's name known without creating the domain. Returns its handle. */
uint64_t sink_learn_text(struct mark_sink *sink, const char *text, size_t length);
