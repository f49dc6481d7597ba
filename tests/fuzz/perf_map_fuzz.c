/* A JIT's perf map, which grows while it is read. */
#include <string.h>

#include "fuzz.h"
#include "record/stacks/symbols/perf_map.h"

static void look_up_some(struct perf_map *map, size_t size)
{
	static const uint64_t addresses[] = { 0, 0x1000, 0x1010, 0x7f0000001000, UINT64_MAX };

	perf_map_read(map, size);
	perf_map_apply(map, size);
	for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
		const struct jit_function *found = perf_map_find(map, addresses[i]);

		g_assert(!found || (strlen(found->name) < size && !strchr(found->name, '\n')));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = input_as_file(data, size / 2);
	struct perf_map *map = perf_map_new(fd);

	look_up_some(map, size);
	g_assert(pwrite(fd, data, size, 0) == (ssize_t)size);
	look_up_some(map, size);
	perf_map_free(map);
	return 0;
}
