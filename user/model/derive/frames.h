/* Derives `frame`: each distinct function, file and line once. */
#pragma once

#include "model/model.h"

struct frame_use {
	uint32_t id;
	bool kernel;
	bool runtime;	  /* in the kernel, libc or the language's runtime */
	bool interpreter; /* Python's own native code */
};

struct frames;

/* The caller frees `frames`, even on failure. */
int frames_derive(sqlite3 *db, struct frames **frames, struct error *err);
void frames_free(struct frames *frames);

/* The frames at a location, innermost first; one that says "[unknown]" if its row was lost. */
int frames_at(struct frames *frames, uint32_t location, const struct frame_use **uses,
	      size_t *count, struct error *err);
