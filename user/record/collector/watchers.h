/*
 * The collector's side of its watchers: the live screen, and the saver of incidents. Each is a
 * process of its own, so that neither an analysis nor a terminal can hold up the draining.
 */
#pragma once

#include "record/collector/terminal_loan.h"
#include "record/core/recording.h"
#include "session/watch_link.h"

#define MAX_WATCHERS 2

struct watcher {
	const char *name; /* of its process */
	/* Runs in that process, and returns its status. 0 before the end asks for the end. */
	int (*run)(const struct watch_link *link, const void *context);
	const void *context;
	bool wants_terminal;
	bool is_essential; /* the recording ends with it */

	pid_t pid; /* 0 unless it runs */
	int socket_fd;
	bool has_terminal;
	struct watch_request request;
};

struct watchers {
	struct watcher all[MAX_WATCHERS];
	unsigned int count;
	struct terminal_loan loan;
	struct bulletin bulletin;
	uint64_t deadlock_ns;
};

/* Forks them, so call it once privileges are given up and before any thread is started. */
int watchers_start(struct watchers *watchers, const struct session_writer *writer,
		   struct error *err);

/* Takes their requests. Returns false if the recording is to end. */
bool watchers_listen(struct watchers *watchers, struct recording *recording);
bool watchers_want_segment_end(const struct watchers *watchers, const struct recording *recording);
uint32_t watchers_held_segment(const struct watchers *watchers);

/* Call it after a flush. */
void watchers_tell(struct watchers *watchers, const struct recording *recording, bool is_last);

/* Waits for their end. It may be called again. */
void watchers_end(struct watchers *watchers);
