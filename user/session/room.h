/* How much a session may still take, of its storage limit and of its disk. */
#pragma once

#include <stdint.h>

/* Below this, a recording does not start, or ages its data if it has a storage limit. */
#define DISK_FLOOR_BYTES (20LL << 20)

/* What may still be written to the file system; INT64_MAX if it does not say. */
int64_t disk_free_bytes(int fd);

/* What a directory and all in it take on the disk. */
int64_t bytes_under(const char *dir);

struct room {
	int64_t bytes; /* 0 or less if there is none */
	int refusal; /* what more would pass: -EFBIG for the limit, -ENOSPC for the disk's floor */
};

/* For the next file that is made from the recording. `limit_bytes` is 0 for none. */
struct room session_room(const char *session_dir, int64_t limit_bytes);
