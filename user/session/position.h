#pragma once

#include <stdint.h>

/* A place in raw/, between two chunks. */
struct session_position {
	uint32_t segment;
	uint32_t sequence; /* of the chunk after it */
};
