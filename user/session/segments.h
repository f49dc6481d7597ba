/* The files of raw/: appending to the newest, and ageing out the oldest. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct segments {
	int raw_fd; /* locked for as long as the recording goes on */
	int fd;	    /* the current segment */
	uint32_t first, current;
	GArray *sizes;	  /* of each finished segment from `first` on */
	int64_t size;	  /* of the current one */
	int64_t reserved; /* how much of it has disk space set aside */
	int64_t total;
	int64_t limit;
	bool is_endless; /* it ages on a low disk even with no limit */
	bool disk_is_low, has_lacked_room;
};

/* Each returns 0 or a negative errno. */
int segments_open(struct segments *segments, int session_fd, int64_t limit);
/* In a raw/ that has the segments before `number`. */
int segments_open_at(struct segments *segments, int session_fd, uint32_t number);
int segments_next(struct segments *segments);
/* Writes all of the bytes or none. */
int segments_append(struct segments *segments, const uint8_t *bytes, size_t size);
int segments_close(struct segments *segments);

bool segments_is_full(const struct segments *segments);

/* Whether somebody has deleted the current segment. */
bool segments_are_removed(const struct segments *segments);

/* Whether the recording should end now, while there is room to end it cleanly. */
bool segments_out_of_room(const struct segments *segments);

/* Deletes the finished segments before this one. */
void segments_keep_from(struct segments *segments, uint32_t number);

/* Deletes every segment. */
void segments_remove(struct segments *segments);
