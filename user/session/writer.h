/* Writes a session directory: session.json and raw/. For one thread at a time. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "session/directory.h"
#include "session/position.h"
#include "session/record.h"

struct session_writer;

int session_create(const struct session_setup *setup, struct session_writer **writer,
		   struct error *err);

/*
 * Goes on from `end` in a directory whose raw/ has the segments before it. The writer takes over
 * `dir_fd`, and starts with no keys.
 */
int session_continue(const char *path, int dir_fd, struct session_position end,
		     struct session_writer **writer, struct error *err);

/* The directory's absolute path, as of the last flush. */
const char *session_path(const struct session_writer *writer);
/* A descriptor of it, which stays the writer's. */
int session_directory(const struct session_writer *writer);
/* Whether somebody has deleted what was written. */
bool session_is_removed(const struct session_writer *writer);

/* Sets a key of session.json and of the `session` view. It reaches the disk at the next flush. */
void session_set(struct session_writer *writer, const char *key, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Copies a record. A failure to write is kept for session_flush to return. */
void session_write(struct session_writer *writer, const struct record_type *type,
		   const void *record);

/* Adds to a row of `losses`. `what` is a fixed name; `detail` gives the effect and the remedy. */
void session_count_loss(struct session_writer *writer, const char *what, int64_t count,
			const char *detail);

/* Replaces a row of `losses`, also one of the segments that the writer goes on from. */
void session_restate_loss(struct session_writer *writer, const char *what, int64_t count,
			  const char *detail);

/* A line for each row of `losses` so far, for g_strfreev. */
char **session_describe_losses(const struct session_writer *writer);

/* Puts all that was written on disk. After a failure, what was flushed before still loads. */
int session_flush(struct session_writer *writer, struct error *err);

/*
 * The current segment, counted from 1. Old segments may be aged out, so whoever refers to a
 * definition writes it again if it was last written in another segment.
 */
uint32_t session_segment(const struct session_writer *writer);

/* A segment ends only when the collector says so, with no definition outstanding. */
bool session_segment_is_full(const struct session_writer *writer);
/* After a full disk. Only a new segment has all its definitions again. */
bool session_segment_has_gap(const struct session_writer *writer);
int session_next_segment(struct session_writer *writer, struct error *err);

/* Deletes the segments before this one. */
void session_keep_from(struct session_writer *writer, uint32_t segment);

/* Where the next chunk will go. */
struct session_position session_position(const struct session_writer *writer);

/* Whether it has a storage limit, and whether a segment has had to go for lack of room. */
bool session_is_limited(const struct session_writer *writer);
bool session_is_ageing(const struct session_writer *writer);

int64_t session_bytes_on_disk(const struct session_writer *writer);

/* Flushes, marks the session as ended cleanly, and frees the writer. */
int session_close(struct session_writer *writer, struct error *err);

/* Removes the directory of a recording that never started, and frees the writer. */
void session_discard(struct session_writer *writer);
