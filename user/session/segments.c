#include "session/segments.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/chunk.h"
#include "session/room.h"

#define MAX_SEGMENT_BYTES (8LL << 20)
#define LOW_DISK_SEGMENT_BYTES (1LL << 20)
#define SEGMENTS_PER_LIMIT 16

/* Set aside ahead of the writing, so that the last chunks fit if somebody else fills the disk. */
#define RESERVE_BYTES (256LL << 10)
#define LAST_FREE_BYTES (2LL << 20)

/* The part of the limit that is left for the reserve, session.json and the directories. */
#define LIMIT_MARGIN_DIVISOR 16

static void remove_segment(const struct segments *segments, uint32_t number)
{
	g_autofree char *name = g_strdup_printf(SEGMENT_NAME_FORMAT, number);

	unlinkat(segments->raw_fd, name, 0);
}

static int finish_segment(struct segments *segments)
{
	int rc = ftruncate(segments->fd, segments->size) < 0 ? -errno : 0;

	if (close(segments->fd) < 0)
		rc = -errno;
	segments->fd = -1;
	return rc;
}

int segments_next(struct segments *segments)
{
	g_autofree char *name = g_strdup_printf(SEGMENT_NAME_FORMAT, segments->current + 1);
	int fd = openat(segments->raw_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int rc = 0;

	if (fd < 0)
		return -errno;
	if (segments->fd >= 0) {
		rc = finish_segment(segments);
		g_array_append_val(segments->sizes, segments->size);
	}
	segments->fd = fd;
	segments->current++;
	segments->size = segments->reserved = 0;
	return rc;
}

int segments_open_at(struct segments *segments, int session_fd, uint32_t number)
{
	*segments = (struct segments){
		.raw_fd = -1,
		.fd = -1,
		.first = number,
		.current = number - 1,
		.sizes = g_array_new(false, false, sizeof(int64_t)),
	};
	if (number == 1 && mkdirat(session_fd, "raw", 0700) < 0)
		return -errno;
	segments->raw_fd =
		openat(session_fd, "raw", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (segments->raw_fd < 0)
		return -errno;
	/* Where there are no locks, a live session merely looks cut short. */
	flock(segments->raw_fd, LOCK_EX);
	return segments_next(segments);
}

int segments_open(struct segments *segments, int session_fd, int64_t limit)
{
	int rc = segments_open_at(segments, session_fd, 1);

	segments->limit = limit;
	return rc;
}

static void remove_oldest(struct segments *segments)
{
	remove_segment(segments, segments->first++);
	segments->total -= g_array_index(segments->sizes, int64_t, 0);
	g_array_remove_index(segments->sizes, 0);
}

void segments_keep_from(struct segments *segments, uint32_t number)
{
	while (segments->sizes->len && segments->first < number)
		remove_oldest(segments);
}

static bool over_limit(const struct segments *segments, int64_t incoming)
{
	return segments->limit && segments->total + incoming >
					  segments->limit - segments->limit / LIMIT_MARGIN_DIVISOR;
}

static void age_out(struct segments *segments, int64_t incoming)
{
	int64_t free_bytes = disk_free_bytes(segments->raw_fd) - incoming;

	while (segments->sizes->len) {
		int64_t oldest = g_array_index(segments->sizes, int64_t, 0);

		/* The last whole segment stays if it can, or there might be nothing to see. */
		int64_t floor = segments->sizes->len > 1 ? DISK_FLOOR_BYTES : 2 * LAST_FREE_BYTES;

		if (!over_limit(segments, incoming) && free_bytes > floor)
			break;
		remove_oldest(segments);
		segments->has_lacked_room = true;
		free_bytes += MIN(oldest, INT64_MAX - MAX(free_bytes, 0));
	}
	segments->disk_is_low = free_bytes <= DISK_FLOOR_BYTES + MAX_SEGMENT_BYTES;
}

static void reserve(struct segments *segments, int64_t end)
{
	if (end + RESERVE_BYTES / 2 > segments->reserved &&
	    fallocate(segments->fd, FALLOC_FL_KEEP_SIZE, end, RESERVE_BYTES) == 0)
		segments->reserved = end + RESERVE_BYTES;
}

int segments_append(struct segments *segments, const uint8_t *bytes, size_t size)
{
	int64_t end = segments->size + (int64_t)size;

	if (segments->limit || segments->is_endless) {
		age_out(segments, (int64_t)size);
		if (over_limit(segments, (int64_t)size))
			return -EFBIG;
	}
	/* What a failure leaves behind is overwritten by the next chunk, or cut off at the end. */
	for (int64_t at = segments->size; at < end;) {
		ssize_t count = TEMP_FAILURE_RETRY(
			pwrite(segments->fd, bytes + (at - segments->size), end - at, at));

		if (count <= 0)
			return count < 0 ? -errno : -ENOSPC;
		at += count;
	}
	reserve(segments, end);
	segments->size = end;
	segments->total += (int64_t)size;
	return 0;
}

bool segments_is_full(const struct segments *segments)
{
	int64_t most = segments->disk_is_low ? LOW_DISK_SEGMENT_BYTES : MAX_SEGMENT_BYTES;

	if (segments->limit)
		most = MIN(most, segments->limit / SEGMENTS_PER_LIMIT);
	return segments->size >= most;
}

bool segments_are_removed(const struct segments *segments)
{
	struct stat status;

	return fstat(segments->fd, &status) == 0 && !status.st_nlink;
}

bool segments_out_of_room(const struct segments *segments)
{
	return !segments->is_endless && disk_free_bytes(segments->raw_fd) < LAST_FREE_BYTES &&
	       !(segments->limit && segments->sizes->len);
}

int segments_close(struct segments *segments)
{
	int rc = segments->fd >= 0 ? finish_segment(segments) : 0;

	if (segments->raw_fd >= 0)
		close(segments->raw_fd);
	g_array_unref(segments->sizes);
	return rc;
}

void segments_remove(struct segments *segments)
{
	while (segments->first <= segments->current)
		remove_segment(segments, segments->first++);
}
