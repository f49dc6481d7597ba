/* Regions as uprobes on the runtime show them. */
#pragma once

#include "record/core/source.h"
#include "record/sources/openmp/regions.h"

struct probed_regions;

void probed_regions_plan(struct attach_plan *plan);

/* With `leaves_llvm`, a runtime that has OMPT is not probed. */
struct probed_regions *probed_regions_new(struct regions *regions, bool leaves_llvm);
void probed_regions_free(struct probed_regions *probed);

/* From the source's functions of the same names. */
void probed_regions_ready(struct probed_regions *probed);
void probed_regions_on_event(struct probed_regions *probed, const struct event_header *event);
void probed_regions_on_process(struct probed_regions *probed, struct process *process,
			       struct process *parent, enum process_change change);
void probed_regions_on_mapping(struct probed_regions *probed, struct process *process,
			       const struct code_mapping *mapping);
void probed_regions_tick(struct probed_regions *probed);
