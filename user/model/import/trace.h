/* Chrome trace files, on their own (as an importer of the model) or laid over a session. */
#pragma once

#include "model/model.h"

/* The trace_view.json that an Ascend profile's directory holds, for g_free; NULL if none. */
char *trace_in_directory(const char *directory);

/*
 * Replaces *model, which is not yet narrowed, with a private copy that also holds the traces'
 * events. Those of a thread that was recorded become that thread's marks.
 */
int trace_overlay(struct model **model, const GPtrArray *paths, struct error *err);
