/* Regions as uprobes on the runtime show them. */
#pragma once

#include "record/core/source.h"
#include "record/sources/openmp/regions.h"

void probed_regions_plan(struct attach_plan *plan);

/* With `leaves_llvm`, a runtime that has OMPT is not probed. */
void probed_regions_start(struct regions *regions, bool leaves_llvm);
