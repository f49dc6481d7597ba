/* What is known of apps' marks so far: the state that sink.c, ranges.c and pools.c share. */
#pragma once

#include <linux/types.h>

#include "mark_calls.h"
#include "record/sources/marks/capture.h"
#include "record/sources/marks/faults.h"

#define UNKNOWN_TEXT "(unknown)"

struct mark_sink {
	struct recording *recording;
	char **listed_domains; /* NULL keeps all */
	bool excludes_listed;
	struct capture capture;
	struct mark_faults faults;
	int64_t calls;

	GHashTable *texts; /* by handle, of struct known_text */
	size_t text_bytes;
	GHashTable *categories; /* any client's names, for a forked child to find its parent's */
	size_t open_range_bytes, regions;
	int64_t last_pool_id;
};

/* One run of a program: a process from its fork or exec to its next exec or its end. */
struct mark_client {
	int64_t process_id;
	pid_t pid;
	GHashTable *started;	/* open ranges by id */
	GHashTable *pushed;	/* the innermost open range, by thread and domain */
	GHashTable *creations;	/* by domain: how many more than were destroyed */
	GHashTable *categories; /* names, by domain and number */
	struct pools *pools;	/* NULL until it has one */
};

/* A call that has been checked, with its handles looked up. */
struct mark_event {
	struct mark_client *client;
	uint32_t thread_id;
	const struct mark_call *call;
	const char *domain; /* lasts as long as the sink */
	bool is_wanted;	    /* by the domain filter */
};

static inline void sink_count(struct mark_sink *sink, enum mark_fault fault)
{
	sink->faults.counts[fault]++;
}

/* For tables by two numbers, of which one is a hash already. */
static inline gpointer key_in_domain(uint64_t domain, uint64_t number)
{
	return GSIZE_TO_POINTER(domain ^ number);
}

/* Mixes all of a key's bits, as addresses and handles may differ only in their upper half. */
static inline guint wide_key_hash(gconstpointer key)
{
	return (guint)(GPOINTER_TO_SIZE(key) * 0x9e3779b97f4a7c15 >> 32);
}
