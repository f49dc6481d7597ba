/* An app's side of record/inject/extents.h. All but segment_connect is safe in a signal handler. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/inject/extents.h"

/* Under `ulimit -v`, an extent may take one part in this many of what the app has left. */
#define SPARE_PARTS 32

struct segment {
	struct extents extents;
	struct extent_header header; /* a copy, which no other process can change */
	unsigned int usable;	     /* how many extents there are, or how many could be had */
};

/* `text` is left empty on a failure. */
static inline void read_small_file(const char *path, char *text, size_t size)
{
	int cancel_state, fd;

	memset(text, 0, size);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && read(fd, text, size - 1) < 0)
		memset(text, 0, size);
	if (fd >= 0)
		close(fd);
	pthread_setcancelstate(cancel_state, NULL);
}

static inline struct extent_header *attach_extent(int id, uint64_t token, size_t bytes)
{
	struct extent_header *header;
	struct shmid_ds status;

	if (shmctl(id, IPC_STAT, &status) || status.shm_segsz != bytes)
		return NULL;
	header = shmat(id, NULL, 0);
	if (header == MAP_FAILED)
		return NULL;
	if (header->token != token) {
		shmdt(header);
		return NULL;
	}
	/* After mlockall it would count against the app's own limit. */
	munlock(header, bytes);
	madvise(header, bytes, MADV_DONTDUMP);
	return header;
}

/* Returns the first extent, or NULL if there is no collector to reach. */
static inline void *segment_connect(struct segment *segment, const char *variable)
{
	const char *address = secure_getenv(variable);
	char *rest = NULL;
	int id = address ? (int)strtol(address, &rest, 16) : -1;
	struct extent_header *first =
		rest && *rest == ':'
			? attach_extent(id, strtoull(rest + 1, NULL, 16), FIRST_EXTENT_BYTES)
			: NULL;

	if (!first)
		return NULL;
	segment->header = *first;
	segment->extents = (struct extents){ { first }, segment->header.total_bytes };
	if (segment->extents.total_bytes < FIRST_EXTENT_BYTES ||
	    segment->extents.total_bytes > extent_start(MAX_EXTENTS))
		segment->extents.total_bytes = FIRST_EXTENT_BYTES;
	segment->usable = extent_count(&segment->extents);
	return first;
}

static inline bool app_can_spare(size_t bytes)
{
	struct rlimit limit;
	char pages[32];

	if (getrlimit(RLIMIT_AS, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return true;
	read_small_file("/proc/self/statm", pages, sizeof(pages));
	return *pages && strtoull(pages, NULL, 10) * (size_t)getpagesize() + bytes * SPARE_PARTS <=
				 limit.rlim_cur;
}

/* Attaches the extent if need be. NULL if it cannot be had, and then it is not tried again. */
static inline void *segment_reach(struct segment *segment, unsigned int extent)
{
	void *known, *attached = NULL;
	int saved_errno;
	size_t bytes;

	if (extent >= __atomic_load_n(&segment->usable, __ATOMIC_RELAXED))
		return NULL;
	known = __atomic_load_n(&segment->extents.at[extent], __ATOMIC_ACQUIRE);
	if (known)
		return known;
	saved_errno = errno;
	bytes = extent_bytes(&segment->extents, extent);
	if (app_can_spare(bytes))
		attached = attach_extent(segment->header.ids[extent], segment->header.token, bytes);
	if (!attached)
		__atomic_store_n(&segment->usable, extent, __ATOMIC_RELAXED);
	else if (!__atomic_compare_exchange_n(&segment->extents.at[extent], &known, attached, false,
					      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		shmdt(attached); /* another thread was first */
	errno = saved_errno;
	return known ? known : attached;
}

/* What this time namespace adds to CLOCK_MONOTONIC. The file begins "monotonic SECONDS NS". */
static inline int64_t read_clock_offset(void)
{
	char text[128];
	char *rest = text + strlen("monotonic");
	int64_t seconds;

	read_small_file("/proc/self/timens_offsets", text, sizeof(text));
	seconds = strtoll(rest, &rest, 10);
	return seconds * NS_PER_S + strtoll(rest, NULL, 10);
}
