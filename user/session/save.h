/*
 * A save is a session of its own, made of links to finished segments of a recording and one more
 * segment with its keys. It is put together inside that recording's directory, and gets its name
 * beside it only once it is whole and on the disk.
 */
#pragma once

#include "session/writer.h"

/* The recording has the other half of a storage limit. */
static inline int64_t saves_share_of(int64_t limit_bytes)
{
	return limit_bytes / 2;
}

/*
 * Takes the segments from `first` to the one before end.segment. It fails if the disk is low, or if
 * the saves beside the recording would pass their share of the limit, which may be 0 for none.
 */
int save_begin(int session_fd, uint32_t first, struct session_position end, int64_t limit_bytes,
	       struct session_writer **writer, struct error *err);

/* Frees the writer. The save is named for `time_ns`, and `path` is for g_free. */
int save_finish(int session_fd, struct session_writer *writer, int64_t time_ns, char **path,
		struct error *err);
