/*
 * An app's side of memory that it shares with the collector: a System V segment, which needs no
 * descriptor or file, cannot be shrunk, and goes with its last user. A variable holds "ID:TOKEN" in
 * hexadecimal. The segment begins with the token, which tells it from a segment with the same id
 * in another IPC namespace.
 */
#pragma once

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/clock.h"

/* NULL if there is no collector to reach. */
static inline void *segment_attach(const char *variable, size_t *size)
{
	const char *address = secure_getenv(variable);
	char *rest = NULL;
	int id = address ? (int)strtol(address, &rest, 16) : -1;
	struct shmid_ds status;
	uint64_t *token;

	if (!rest || *rest != ':' || shmctl(id, IPC_STAT, &status))
		return NULL;
	token = shmat(id, NULL, 0);
	if (token == MAP_FAILED)
		return NULL;
	if (*token != strtoull(rest + 1, NULL, 16)) {
		shmdt(token);
		return NULL;
	}
	madvise(token, status.shm_segsz, MADV_DONTDUMP);
	*size = status.shm_segsz;
	return token;
}

/* What this time namespace adds to CLOCK_MONOTONIC. The file begins "monotonic SECONDS NS". */
static inline int64_t read_clock_offset(void)
{
	int fd = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
	char text[128] = "";
	char *rest = text + strlen("monotonic");
	int64_t seconds;

	if (fd < 0)
		return 0;
	if (read(fd, text, sizeof(text) - 1) < 0)
		memset(text, 0, sizeof(text));
	close(fd);
	seconds = strtoll(rest, &rest, 10);
	return seconds * NS_PER_S + strtoll(rest, NULL, 10);
}
