/*
 * Holds threads for bpf/hold.h on a kernel whose uprobes cannot sleep. A thread of the keeper stops
 * just the one that asks, through ptrace, until the collector releases it. Its parent sees nothing,
 * and if the keeper dies the kernel lets it go.
 */
#pragma once

#include "record/keeper/programs.h"

struct holder;

/* Call it before capabilities are dropped. Without it, a stop can come late on a crowded CPU. */
void holder_allow_priority(void);

/* NULL, with errno set, if it cannot start. */
struct holder *holder_start(const struct programs *programs);

/* Lets every thread go. Takes NULL. */
void holder_stop(struct holder *holder);
