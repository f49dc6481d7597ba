/*
 * What the collector and a watcher say to each other. A watcher is a process that reads raw/ as it
 * grows. Neither side ever waits for the other, so each message holds the whole state.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "session/position.h"

/* From the collector, after each flush. Instants are the session's. */
struct bulletin {
	int64_t now_ns;
	struct session_position end;
	uint32_t signals; /* SIGUSR1 */
	/* The latest wait that was found in a deadlock; 0 before any. */
	int64_t deadlock_thread_id, deadlock_start_ns;
	bool is_last; /* the collector hangs up once it has closed the session */
};

struct watch_request {
	uint32_t held_segment;	 /* it and all after it are still needed; 0 for none */
	uint32_t segment_to_end; /* 0 for none */
	int64_t limited_saves, failed_saves;
};

struct watch_link {
	int socket_fd;
	int session_fd;
	pid_t collector_pid;
	/* For a watcher that has the terminal: that, and the file that is standard error meanwhile.
	 */
	int terminal_fd, messages_fd;
};
