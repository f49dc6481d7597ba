/* Binary search in an array of structures that is sorted by one of their int64_t fields. */
#pragma once

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/* The index of the first item whose `field` is above `value`; the array's length if none is. */
#define FIRST_ABOVE(array, type, field, value) \
	first_above(array, sizeof(type), offsetof(type, field), value)

static inline guint first_above(const GArray *array, size_t size, size_t offset, int64_t value)
{
	guint low = 0, high = array->len;

	while (low < high) {
		const guint middle = low + (high - low) / 2;

		if (*(const int64_t *)(const void *)(array->data + middle * size + offset) > value)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}
