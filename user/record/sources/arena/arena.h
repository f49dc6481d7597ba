/*
 * The collector's side of record/inject/marks_arena.h. The app can write anything there at any
 * time.
 */
#pragma once

#include "record/core/source.h"
#include "record/sources/arena/consumer.h"

struct arena;

#define ARENA_STEP_MB (64 * CHUNK_BYTES >> 20) /* its bitmap is made of 64-bit words */

/* 0 MB is the default size. `app_account` is NULL if the app runs as the caller. */
int arena_create(size_t megabytes, const char *variable, const struct account *app_account,
		 struct arena **created, struct error *err);
/* "K=V" for the app's environment, for g_free. */
char *arena_variable(const struct arena *arena);
void arena_start(struct arena *arena, const struct consumer *consumer);
/* The app's calls are written from now on. */
void arena_open(struct arena *arena);

#define CALLS_PER_POLL 32768

/* Gives the consumer the calls made before until_ns, up to `most` short ones. Returns how many. */
size_t arena_read(struct arena *arena, uint64_t until_ns, size_t most);

/* Reads a round of calls. Returns the ns until the next round is due, as a source's poll does. */
int64_t arena_poll(struct arena *arena);

/* The kernel's time for what the app's writer_now() gave. */
uint64_t arena_time(struct arena *arena, uint64_t app_time);

void arena_tick(struct arena *arena);

/* Reads all that is left, and has the app's later calls do nothing. */
void arena_finish(struct arena *arena);
void arena_free(struct arena *arena);
