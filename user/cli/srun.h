/*
 * Slurm's daemons start a job's tasks, so they are no children of srun, and wrapping it would
 * record none of them. Instead, srun is made to start unspool for each.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "record/core/config.h"

/* If the app is srun, becomes `srun ITS-OPTIONS unspool collect OPTIONS TASK`; else returns 0. */
int srun_hand_over(const struct collect_config *config, char *const *options, size_t option_count,
		   struct error *err);
