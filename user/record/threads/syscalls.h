/* Writes what the syscall hooks saw. */
#pragma once

#include "record/core/recording.h"

void on_syscall_event(struct recording *recording, struct thread *thread,
		      const struct syscall_event *event);

struct syscall_totals;

struct syscall_totals *syscall_totals_new(int map_fd);
void syscall_totals_free(struct syscall_totals *totals);

/* Writes what each thread's totals have gained, as of its last interval, and frees ended ones'. */
void syscall_totals_write(struct syscall_totals *totals, struct recording *recording);
