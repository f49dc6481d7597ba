/* Turns the kernel's stack keys into the session's stacks and symbols. Calls come in time order. */
#pragma once

#include <glib.h>

#include "event.h"
#include "record/stacks/setup.h"

struct stacks;

int stacks_new(const struct stacks_setup *setup, struct stacks **created, struct error *err);
void stacks_free(struct stacks *stacks);

/*
 * The process is traced from now on, as `process_id`. It starts with the mappings of `parent`, or
 * if that is 0 with those that it has now, or if it is -1 with none. The calls below ignore other
 * processes.
 */
void stacks_follow(struct stacks *stacks, pid_t pid, int64_t process_id, pid_t parent);
void stacks_forget(struct stacks *stacks, pid_t pid);
void stacks_on_exec(struct stacks *stacks, pid_t pid);
void stacks_on_mapping(struct stacks *stacks, pid_t pid, const struct code_mapping *mapping);
/* Some of perf's records were lost, so no process's mappings can be trusted. */
void stacks_on_mappings_lost(struct stacks *stacks);

/*
 * A JIT reuses addresses, and its perf map has no times. So the maps are read often, and a line
 * counts for the events from its reading on. Returns whether there is any map to read.
 */
bool stacks_read_perf_maps(struct stacks *stacks, uint64_t time_ns);
/* Before each event. */
void stacks_advance(struct stacks *stacks, uint64_t time_ns);

/* Takes an EVENT_STACK. Returns false if it is cut short or of an unknown subtype. */
bool stacks_on_event(struct stacks *stacks, const struct event_header *event, size_t size);

/* The stack's id, which is defined in the current segment; 0 if the key is 0 or unknown. */
int64_t stacks_resolve(struct stacks *stacks, uint64_t key);

/* Whether the key is unknown because its blocked thread went on before its memory was read. */
bool stacks_withdrew(struct stacks *stacks, uint64_t key);

/* A thread's registers and the top of its stack, as perf takes them when there is no BPF. */
struct stack_sample {
	uint64_t registers[33];	  /* by DWARF's numbers; the pc is 16 on x86-64, 32 on arm64 */
	uint64_t known_registers; /* a bit for each */
	bool is_32_bit;
	const void *bytes; /* from the stack pointer up */
	size_t size;
};

/* Walks it, and returns an id as stacks_resolve does. */
int64_t stacks_resolve_sample(struct stacks *stacks, pid_t pid, const struct stack_sample *sample);

/* The same for a stack that was walked elsewhere: an address within each frame, leaf first. */
int64_t stacks_resolve_addresses(struct stacks *stacks, pid_t pid, const uint64_t *addresses,
				 size_t count);

/* Writes a `variable` record, now or later, if the address is in a global. Cheap to repeat. */
void stacks_name_variable(struct stacks *stacks, pid_t pid, uint64_t address);

/* Frees the stacks and pages that no event has had since the last call, seconds ago. */
void stacks_drop_unused(struct stacks *stacks);

/* Writes the symbols found so far; with `all`, waits for the rest, as before a segment ends. */
void stacks_flush(struct stacks *stacks, bool all);

/*
 * Loads the unwind tables of the files that an app will map, before it starts. Once hundreds of its
 * threads run, the collector gets too little CPU time to do that before their stacks fill the ring.
 */
void stacks_expect(struct stacks *stacks, const GPtrArray *paths);
