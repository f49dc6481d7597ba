/* Turns the kernel's stack keys into the session's stacks and symbols. Calls come in time order. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "event.h"
#include "session/writer.h"

struct head_start;
struct stacks;

/* Executable memory, as perf's mapping record or a line of /proc/PID/maps gives it. */
struct code_mapping {
	uint64_t start, end, file_offset;
	uint32_t device_major, device_minor;
	uint64_t inode;
	const char *path;
};

/* What takes privileges. Each returns a descriptor or a negative errno. */
struct stacks_access {
	void *context;
	/* A BPF map by its name in the source. It stays the owner's. */
	int (*bpf_map)(void *context, const char *name);
	/* The mapped file itself, even if it is deleted or in another mount namespace. */
	int (*open_mapped)(void *context, pid_t pid, const struct code_mapping *mapping);
	/* "maps", "mem" or "status" of a traced process. */
	int (*open_proc)(void *context, pid_t pid, const char *name);
	/* A regular file by its absolute path under the root of a traced process. */
	int (*open_in_root)(void *context, pid_t pid, const char *path);
};

struct stacks_setup {
	struct session_writer *writer;
	struct stacks_access access;
	struct head_start *head_start;
	unsigned int depth;	 /* the most real user frames; 0 keeps the leaf of samples alone */
	const char *symbol_path; /* colon-separated directories with debug files; may be NULL */
};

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

/* Takes an EVENT_STACK. */
void stacks_on_event(struct stacks *stacks, const struct event_header *event, size_t size);

/* The stack's id, which is defined in the current segment; 0 if the key is 0 or unknown. */
int64_t stacks_resolve(struct stacks *stacks, pid_t pid, uint64_t key);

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

/* Writes the symbols found so far; with `all`, waits for the rest, as before a segment ends. */
void stacks_flush(struct stacks *stacks, bool all);
