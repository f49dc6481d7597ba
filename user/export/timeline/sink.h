/* The tracks and events that timeline_walk() hands to a format. */
#pragma once

#include "model/model.h"

/* Linux gives no process or thread a number this high. */
#define UNUSED_ID (1 << 22)

struct timeline_process {
	uint64_t id;
	int64_t pid;
	char *name, *command;
};

#define NO_THREAD INT64_MIN

/* Slices of one track nest. A thread has a track of its own, and more for what would not nest. */
struct track {
	uint64_t id; /* from 1, and no process has the same */
	const struct timeline_process *process;
	/* The thread's own track; NULL if this is it, or has no thread. */
	const struct track *thread;
	int64_t tid; /* or NO_THREAD */
	const char *name;
	const char *unit; /* only a counter has one */
};

struct slice_argument {
	const char *name;
	const char *text; /* NULL for a number */
	int64_t number;
};

enum {
	MAX_SLICE_ARGUMENTS = 8
};

/* A track's slices come in order of start, outermost first. */
struct slice {
	const struct track *track;
	const char *name, *category;
	int64_t start_ns, end_ns;
	bool instant;
	int64_t stack_id, waker_stack_id; /* 0 for none */
	const struct track *waker;	  /* whose wake-up starts it, or NULL */
	struct slice_argument arguments[MAX_SLICE_ARGUMENTS];
	int argument_count;
};

struct timeline_sample {
	const struct track *thread;
	int64_t time_ns, cpu, weight_ns, stack_id;
};

/* A process or a track is given before anything that refers to it, and lasts to the walk's end. */
struct timeline_sink {
	void *context;
	FILE *out; /* the walk stops early once this has failed */
	void (*process)(void *context, const struct timeline_process *process);
	void (*track)(void *context, const struct track *track);
	void (*slice)(void *context, const struct slice *slice);
	void (*sample)(void *context, const struct timeline_sample *sample);
	void (*counter)(void *context, const struct track *track, int64_t time_ns, double value);
};
