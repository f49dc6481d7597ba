/* Follows a client's memory pools, and writes their use as it changes. */
#pragma once

#include "record/sources/marks/state.h"

/* For the four calls that add and remove pools and regions. */
void pools_take(struct mark_sink *sink, const struct mark_event *event, const void *payload);

/* Writes the pools that have changed, or that the segment lacks. */
void pools_write(struct mark_sink *sink, struct mark_client *client);

/* Also writes the regions that are left, and frees all. */
void pools_close(struct mark_sink *sink, struct mark_client *client);
