/* What takes the calls that an arena holds. */
#pragma once

#include "record/core/recording.h"
#include "record/inject/marks_arena.h"

enum arena_fault {
	FAULT_DROPPED,
	FAULT_UNWRITTEN,
	FAULT_CORRUPT,
	FAULT_UNTRACED,
	FAULT_UNREACHED,
	ARENA_FAULTS
};

/* A client is one run of a program: a process from its fork or exec to its next exec or its end. */
struct consumer {
	struct recording *recording;
	void *state;
	const char *library; /* the file that writes the calls, after a slash */
	bool connects_at_load;
	int64_t *faults; /* counts, by enum arena_fault */

	void *(*open)(void *state, struct process *process);
	/* Twice a second. May be NULL. */
	void (*tick)(void *state, void *client);
	void (*close)(void *state, void *client, uint64_t end_ns);
	/*
	 * Calls come in order of time, and the payload is followed by a NUL. The client is NULL if
	 * the thread is not traced.
	 */
	void (*take)(void *state, void *client, uint32_t thread_id, const struct mark_call *call,
		     const char *payload);
};
