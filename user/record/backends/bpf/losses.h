/* Carries the kernel side's counts of what it lost into the session. */
#pragma once

#include "record/core/recording.h"

/* `counted` has LOSS_KINDS entries: what earlier calls have found. */
void bpf_count_losses(struct recording *recording, uint64_t *counted);
