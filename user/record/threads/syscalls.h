/* Writes what the syscall hooks saw. */
#pragma once

#include "record/core/kernel_sums.h"

void on_syscall_event(struct recording *recording, struct thread *thread,
		      const struct syscall_event *event);

/* Writes what each thread's totals have gained, as of its last interval, and frees ended ones'. */
void syscall_totals_write(struct kernel_sums *sums, struct recording *recording);
