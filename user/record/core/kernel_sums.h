/*
 * Reads a BPF hash map of running sums, whose key is a thread's serial number and one more number.
 */
#pragma once

#include "record/core/recording.h"

struct kernel_sums;

/*
 * `written` is the visitor's own copy of what it has written so far, and starts zeroed. Returns
 * true to delete the entry.
 */
typedef bool sum_visitor(void *context, const struct thread *thread, uint32_t number,
			 const void *sum, void *written);

struct kernel_sums *kernel_sums_new(struct keeper *keeper, const char *map, size_t sum_size);
void kernel_sums_free(struct kernel_sums *sums);

/* Visits the entries of threads that are in the session. Returns false if the map is unreadable. */
bool kernel_sums_read(struct kernel_sums *sums, const struct threads *threads, sum_visitor *visit,
		      void *context);
