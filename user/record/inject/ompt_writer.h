/* Writes records for the collector. Nothing here waits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "record/inject/ompt_ring.h"

/* Returns whether there is a collector to write for. */
bool ompt_writer_connect(void);

bool ompt_writer_is_recording(void);
unsigned int ompt_writer_depth(void);
uint64_t ompt_writer_now(void);

/* Fills in who is writing. Returns false, and counts it, if there is no room. */
bool ompt_write(struct ompt_record record, const void *body, size_t body_words);
