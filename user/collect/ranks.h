/* The rank that the launcher of a parallel job gave a process. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* From variables with a NUL after each, as in /proc/PID/environ. -1 if there is none. */
int64_t rank_from_block(const char *variables, size_t size);

int64_t rank_of_this_process(void);
