/* A radix sort: for millions of events, comparing through a callback is too slow. */
#include "base/time_sort.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define DIGIT_BITS 11
#define DIGITS (1 << DIGIT_BITS)

static int64_t time_at(const char *item)
{
	int64_t time;

	memcpy(&time, item, sizeof(time));
	return time;
}

static int compare_items(const void *a, const void *b)
{
	return (time_at(a) > time_at(b)) - (time_at(a) < time_at(b));
}

static size_t digit_of(const char *item, int64_t least, int shift)
{
	return ((uint64_t)time_at(item) - (uint64_t)least) >> shift & (DIGITS - 1);
}

static void sort_by_digit(const char *from, char *to, size_t bytes, size_t size, int64_t least,
			  int shift)
{
	size_t offsets[DIGITS + 1] = { 0 };

	for (size_t at = 0; at < bytes; at += size)
		offsets[digit_of(from + at, least, shift) + 1] += size;
	for (size_t digit = 1; digit < DIGITS; digit++)
		offsets[digit] += offsets[digit - 1];
	for (size_t at = 0; at < bytes; at += size) {
		size_t *offset = &offsets[digit_of(from + at, least, shift)];

		memcpy(to + *offset, from + at, size);
		*offset += size;
	}
}

void sort_by_time(GArray *array)
{
	const size_t size = g_array_get_element_size(array), bytes = size * array->len;
	int64_t least = INT64_MAX, most = INT64_MIN;
	g_autofree char *spare = NULL;
	bool is_sorted = true;

	for (size_t at = 0; at < bytes; at += size) {
		is_sorted &= time_at(array->data + at) >= most;
		least = MIN(least, time_at(array->data + at));
		most = MAX(most, time_at(array->data + at));
	}
	if (is_sorted)
		return;
	if (array->len < DIGITS) {
		g_array_sort(array, compare_items);
		return;
	}
	spare = g_malloc(bytes);
	for (int shift = 0; shift < 64 && ((uint64_t)most - (uint64_t)least) >> shift;
	     shift += 2 * DIGIT_BITS) {
		sort_by_digit(array->data, spare, bytes, size, least, shift);
		sort_by_digit(spare, array->data, bytes, size, least, shift + DIGIT_BITS);
	}
}
