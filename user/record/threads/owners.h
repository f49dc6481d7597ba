/* The thread that a wait is for, from what its lock says of its owner. */
#pragma once

#include "record/core/threads.h"

/* The id of the thread whose end a wait on that word is for, or 0. */
uint32_t joined_thread(const struct thread *waiter, uint64_t address);

/*
 * 0 if it is not known. Some owners take a search through all threads, which is only made for a
 * wait that has lasted.
 */
uint32_t awaited_thread(const struct threads *threads, const struct thread *waiter,
			const struct wait_reason *reason, bool has_lasted);
