/* The parallel regions that are open, however they were seen. Times are the kernel's. */
#pragma once

#include "record/core/recording.h"

struct region_member {
	uint32_t thread_id;
	uint64_t start_ns;
	uint64_t arrival_ns; /* at the barrier where it is now; else 0 */
	uint64_t waited_ns;
};

struct region {
	int64_t process_id;
	uint64_t key[2]; /* what its members know it by */
	uint32_t opener_id;
	uint64_t start_ns;
	int64_t stack_id, site_stack_id;
	int64_t level;
	bool hides_waits;	/* so its imbalance is unknown */
	bool ends_with_members; /* and not with a call of its opener */
	guint returns;		/* of members */
	GArray *members;
};

struct regions {
	struct recording *recording;
	GPtrArray *open;  /* oldest first */
	int64_t *last_id; /* of the whole session */
};

void regions_init(struct regions *regions, struct recording *recording, int64_t *last_id);
void regions_clear(struct regions *regions);

/* `site` is an address within the code that the region is to be named after. */
struct region *regions_open(struct regions *regions, const struct thread *opener, uint64_t time_ns,
			    uint64_t site);

/* NULL if the thread has not entered. */
struct region_member *region_member(const struct region *region, uint32_t thread_id);
void region_enter(struct region *region, uint32_t thread_id, uint64_t time_ns);

/* A member reaches a barrier, which all members do in the same order. */
void region_arrive(struct region *region, uint32_t thread_id, uint64_t time_ns);

/* Writes the region, and frees it. */
void regions_close(struct regions *regions, struct region *region, uint64_t time_ns,
		   bool is_finished);

/* Closes as unfinished those of a process, or with NULL all. */
void regions_abandon(struct regions *regions, const struct process *process, uint64_t time_ns);

void regions_write_unlisted(struct regions *regions, const struct thread *opener, uint64_t time_ns,
			    uint64_t site, int64_t count, int64_t total_ns);
