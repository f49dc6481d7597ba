/* Puts the records of off_cpu into a store, where all others go into their tables. */
#pragma once

#include "model/derive/stacks.h"
#include "model/derive/wakers.h"
#include "session/batch.h"

void load_off_cpu(struct off_cpu_store *store, const struct record_batch *batch,
		  const struct stack_aliases *aliases, struct waker_judge *judge);
