#include "record/stacks/symbols/perf_map.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

Test(perf_map, every_writers_spacing_gives_the_same_names)
{
	static const char text[] = "100 10 a b\n"
				   "0x0000000000000200 0x10 a b\n"
				   "300 10 a b\r\n"
				   "400\t10\ta b\n"
				   "     500   10   a b \n"
				   "\n"
				   "100 10  \r\n"
				   "100 10g not a line\n";
	const int fd = memfd_create("map", 0);
	struct perf_map *map = perf_map_new(fd);

	cr_assert_eq(write(fd, text, sizeof(text) - 1), sizeof(text) - 1);
	for (unsigned int start = 0x100; start <= 0x500; start += 0x100) {
		cr_expect_eq(g_strcmp0(perf_map_find(map, start + 0xf), "a b"), 0, "%x", start);
		cr_expect_null(perf_map_find(map, start + 0x10));
	}
	perf_map_free(map);
}
