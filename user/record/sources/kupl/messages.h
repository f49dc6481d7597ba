/* The names under which KUPL's calls and tasks are totalled. */
#pragma once

#include <linux/types.h>

#include "kupl_events.h"

/* Before a task's own name. */
#define KUPL_TASK_PREFIX "task:"

/* By enum kupl_message. A public call's is its symbol. */
extern const char *const kupl_message_names[KUPL_MESSAGES];
