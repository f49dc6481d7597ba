/* Takes mstx calls by uprobes, from processes that did not start with the injected library. */
#pragma once

#include "record/core/source.h"
#include "record/sources/marks/sink.h"

struct probed_marks;

void probed_marks_plan(struct attach_plan *plan);

/* It is freed with the sources. The app and all that it starts are left to the injected library. */
struct probed_marks *probed_marks_new(struct mark_sink *sink);

/* Whether any process has had something to probe. */
bool probed_marks_has_probes(const struct probed_marks *probed);
