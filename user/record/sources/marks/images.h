/* Works out whose a chunk is, from numbers that are those of the app's own PID namespace. */
#pragma once

#include "record/core/source.h"
#include "record/inject/marks_arena.h"
#include "record/sources/marks/book.h"

/* A client that writes to the arena. */
struct image {
	struct mark_client *client;
	unsigned int chunks; /* that are being read */
};

struct images {
	struct mark_book *book;
	GHashTable *by_serial;
	GHashTable *processes; /* of struct likeness, by pid */
	int64_t loads, hellos;
};

void images_init(struct images *images, struct mark_book *book);

/* NULL if there is no such thread, or none yet. Without `may_guess`, also if news may change the
 * answer. */
struct image *images_find(struct images *images, const struct chunk_owner *owner, bool may_guess,
			  uint32_t *thread_id);

/* Closes those whose process has ended and whose chunks are all read; or with `all`, all. */
void images_retire(struct images *images, bool all);
void images_clear(struct images *images);
