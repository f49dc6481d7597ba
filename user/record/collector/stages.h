/* The stages of a recording: its start, its ticks and its end. */
#pragma once

#include "record/core/recording.h"

int recording_start(struct recording *recording, struct error *err);

/*
 * Brings the session on disk up to date. The segment ends if it is full, or if told. After a
 * failure, the recording should be finished.
 */
int recording_tick(struct recording *recording, bool ends_segment, struct error *err);

/* Writes every thread's last totals. The writer is left open. */
void recording_finish(struct recording *recording);

/* Frees all but the writer, the keeper and the sources. It may be called again. */
void recording_clear(struct recording *recording);
