/* The model as tracks of events: what the Chrome and Perfetto formats both hold. */
#pragma once

#include "export/timeline/sink.h"

int timeline_walk(sqlite3 *db, bool marks_only, const struct timeline_sink *sink,
		  struct error *err);
