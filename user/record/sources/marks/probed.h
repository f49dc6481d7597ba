/* Takes mstx calls by uprobes, from processes that did not start with the injected library. */
#pragma once

#include "record/core/source.h"
#include "record/sources/marks/book.h"

struct probed_marks;

void probed_marks_plan(struct attach_plan *plan);

/* The app, if there is one, and all that it starts are left to the injected library. */
struct probed_marks *probed_marks_new(struct mark_book *book);

/* Returns whether any process has something to probe. */
bool probed_marks_ready(struct probed_marks *probed);

void probed_marks_on_event(struct probed_marks *probed, const struct event_header *header,
			   size_t size);
void probed_marks_on_process(struct probed_marks *probed, struct process *process,
			     struct process *parent, enum process_change change);
void probed_marks_on_mapping(struct probed_marks *probed, struct process *process,
			     const struct code_mapping *mapping);
void probed_marks_tick(struct probed_marks *probed);
void probed_marks_finish(struct probed_marks *probed);
void probed_marks_free(struct probed_marks *probed);
