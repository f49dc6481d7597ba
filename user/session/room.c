#include "session/room.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* A file takes whole blocks, and its directory may grow. */
#define ROUNDING_BYTES (256 << 10)
#define STAT_BLOCK_BYTES 512

int64_t disk_free_bytes(int fd)
{
	struct statvfs disk;

	if (fstatvfs(fd, &disk) < 0 || disk.f_blocks == 0)
		return INT64_MAX;
	return (int64_t)(disk.f_bavail * disk.f_frsize);
}

int64_t bytes_under(const char *dir)
{
	char *roots[] = { (char *)dir, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	const FTSENT *entry;
	int64_t bytes = 0;

	if (!walk)
		return 0;
	while ((entry = fts_read(walk)))
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
			bytes += MAX(entry->fts_statp->st_size,
				     entry->fts_statp->st_blocks * STAT_BLOCK_BYTES);
	fts_close(walk);
	return bytes;
}

struct room session_room(const char *session_dir, int64_t limit_bytes)
{
	const int fd = open(session_dir, O_PATH | O_CLOEXEC);
	const struct room on_disk = { disk_free_bytes(fd) - DISK_FLOOR_BYTES, -ENOSPC };
	struct room in_limit = { INT64_MAX, -EFBIG };

	if (fd >= 0)
		close(fd);
	if (limit_bytes > 0)
		in_limit.bytes = limit_bytes - bytes_under(session_dir) - ROUNDING_BYTES;
	return in_limit.bytes < on_disk.bytes ? in_limit : on_disk;
}
