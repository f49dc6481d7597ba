/*
 * An administrator can give a copy of the keeper file capabilities, for one group. Its caller is
 * then an ordinary user, who may send it anything.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "record/keeper/plan.h"

#define GRANTED_KEEPER_DIR "/usr/local/libexec"
#define GRANTED_KEEPER GRANTED_KEEPER_DIR "/unspool-keeper"

bool grant_is_available(void);

/* Refuses the plan, or cuts it down to what an ordinary user may have. */
int grant_confine_plan(struct attach_plan *plan, struct error *err);

/* Whether the keeper's caller could attach a debugger to the task. */
bool grant_may_debug(pid_t tid);

/* Whether the caller may have this map, which then holds nothing of the kernel or of others. */
bool grant_shares_map(const char *name, bool is_per_cpu);
