/* Derives `frame`: each distinct function, file and line once. */
#pragma once

#include "model/model.h"

struct frames;

/* The caller frees `frames`, even on failure. */
int frames_derive(sqlite3 *db, struct frames **frames, struct error *err);
void frames_free(struct frames *frames);

/*
 * The ids of the frames at a location, innermost first; one that says "[unknown]" if its row was
 * lost.
 */
int frames_at(struct frames *frames, uint32_t location, const uint32_t **uses, size_t *count,
	      struct error *err);
