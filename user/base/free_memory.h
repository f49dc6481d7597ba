#pragma once

#include <stdint.h>

/* The most bytes that this process could take: what the machine has free, within its limits. */
int64_t free_memory(void);
