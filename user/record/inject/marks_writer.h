/*
 * Writes an app's calls for the collector. Nothing here waits, locks, calls malloc or changes
 * errno, so all of it may be called from a signal handler.
 */
#pragma once

#include <stdbool.h>
#include <wchar.h>

#include "record/inject/marks_arena.h"

#define EXPORTED __attribute__((visibility("default")))

/* Inlines all that it calls, so that a struct mark_call stays in registers. */
#define FREQUENT __attribute__((flatten))

/* Other models may allocate at a thread's first access. */
#define THREAD_LOCAL static __thread __attribute__((tls_model("initial-exec")))

/* Of a range that was not written: not 0, which means failure, but ignored when it is ended. */
#define UNWRITTEN_RANGE 1

typedef void (*tool_function)(void);

struct tool_slot {
	int group;
	unsigned int index;
	tool_function function;
};

#define TOOL_SLOT(group, index, function)               \
	{                                               \
		group, index, (tool_function)(function) \
	}

static inline void fill_slot(const struct tool_slot *slot, tool_function **table, unsigned int size)
{
	if (table && slot->index < size && table[slot->index])
		*table[slot->index] = slot->function;
}

/* Call it once. The variable holds the arena's address. */
void writer_connect(const char *variable);

/* Whether there is a collector to write for. All below needs one. */
bool writer_is_connected(void);
bool writer_is_recording(void);

/* The clock that dates calls, in ns or in ticks. See read_ticks for `is_ordered`. */
uint64_t writer_now(bool is_ordered);

/* Fills in the time. For MARK_START it returns the range's id. */
uint64_t write_call(const struct mark_call *call, const void *payload);

/* The text may be NULL, or unterminated. A call that defines it returns its handle. */
uint64_t write_text(struct mark_call call, const char *text);
uint64_t write_wide_text(struct mark_call call, const wchar_t *text);

void write_range_end(uint64_t id, unsigned int flags);
