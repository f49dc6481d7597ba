/* Finds the thread that owns a chunk, from its numbers in the app's own PID namespace. */
#pragma once

#include "record/core/source.h"
#include "record/sources/arena/consumer.h"

/* A client that writes to the arena. */
struct image {
	void *client;
	int64_t process_id;
	pid_t pid;
	unsigned int chunks; /* that are being read */
};

struct images {
	const struct consumer *consumer;
	GHashTable *by_serial;
	GHashTable *processes; /* of struct process_hint, by pid */
	int64_t loads, hellos;
};

void images_init(struct images *images, const struct consumer *consumer);

/*
 * NULL if there is no such thread yet. Without `may_guess`, also if later events could change the
 * answer.
 */
struct image *images_find(struct images *images, const struct chunk_owner *owner, bool may_guess,
			  uint32_t *thread_id);

/* Closes those whose process has ended and whose chunks are all read; or with `all`, all. */
void images_retire(struct images *images, bool all);
void images_clear(struct images *images);
