/* The watcher that saves the time around each incident as a session of its own. */
#pragma once

#include <glib.h>

#include "session/watch_link.h"

#define DEFAULT_WINDOW_S 60

struct saver_setup {
	const GArray *conditions;
	int64_t window_ns; /* how much is saved before an incident */
	int64_t storage_limit_bytes;
};

/* `setup` is a struct saver_setup. */
int saver_run(const struct watch_link *link, const void *setup);
