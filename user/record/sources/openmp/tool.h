/* Regions as the OMPT tool in a wrapped app reports them. The app can overwrite the ring. */
#pragma once

#include "record/core/source.h"
#include "record/sources/openmp/regions.h"

struct tool_regions;

/* Adds the tool to the app's environment. Fails, with the reason, if it cannot be used. */
int tool_regions_plan(struct source_plan *plan, struct tool_regions **made, struct error *err);
void tool_regions_start(struct tool_regions *tool, struct regions *regions);
void tool_regions_free(struct tool_regions *tool);
