/* What a probed call costs on this machine, which differs tenfold from one to another. */
#pragma once

#include "record/core/recording.h"

/* The most that probes on an entry and an exit add to a call, tried on unspool itself; else 0. */
int64_t probe_cost_measure(struct recording *recording, const char *program);
