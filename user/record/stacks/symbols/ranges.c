#include "record/stacks/symbols/ranges.h"

static int compare_starts(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void ranges_sort(GArray *ranges)
{
	size_t size = g_array_get_element_size(ranges);

	for (size_t i = 1; i < ranges->len; i++) {
		if (compare_starts(ranges->data + (i - 1) * size, ranges->data + i * size) > 0) {
			g_array_sort(ranges, compare_starts);
			return;
		}
	}
}

size_t ranges_count_up_to(GArray *ranges, uint64_t address)
{
	size_t size = g_array_get_element_size(ranges);
	size_t low = 0, high = ranges->len;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct address_range *range = (const void *)(ranges->data + middle * size);

		if (range->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *ranges_find(GArray *ranges, uint64_t address)
{
	size_t count = ranges_count_up_to(ranges, address);
	void *range;

	if (!count)
		return NULL;
	range = ranges->data + (count - 1) * g_array_get_element_size(ranges);
	return range_has(range, address) ? range : NULL;
}
