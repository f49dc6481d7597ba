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
	perf_map_read(map, 0);
	perf_map_apply(map, 0);
	for (unsigned int start = 0x100; start <= 0x500; start += 0x100) {
		cr_expect_eq(g_strcmp0(perf_map_find(map, start + 0xf)->name, "a b"), 0, "%x",
			     start);
		cr_expect_null(perf_map_find(map, start + 0x10));
	}
	perf_map_free(map);
}

Test(perf_map, a_line_counts_from_its_reading_on)
{
	const int fd = memfd_create("map", 0);
	struct perf_map *map = perf_map_new(fd);

	cr_assert_eq(write(fd, "100 10 old\n", 11), 11);
	perf_map_read(map, 10);
	cr_assert_eq(write(fd, "108 10 new\n", 11), 11);
	perf_map_read(map, 20);
	cr_expect(perf_map_apply(map, 19));
	cr_expect_str_eq(perf_map_find(map, 0x108)->name, "old");
	cr_expect_eq(perf_map_next_change(map), 20);
	cr_expect(perf_map_apply(map, 20));
	cr_expect_str_eq(perf_map_find(map, 0x108)->name, "new");
	cr_expect_null(perf_map_find(map, 0x100));
	perf_map_free(map);
}

Test(perf_map, a_file_that_is_written_anew_is_read_again)
{
	const int fd = memfd_create("map", 0);
	struct perf_map *map = perf_map_new(fd);
	uint64_t kept;

	cr_assert_eq(pwrite(fd, "100 10 kept\n200 10 old\n", 23, 0), 23);
	perf_map_read(map, 0);
	perf_map_apply(map, 0);
	kept = perf_map_find(map, 0x100)->serial;
	cr_assert_eq(pwrite(fd, "100 10 kept\n200 10 new\n", 23, 0), 23);
	perf_map_read(map, 0);
	perf_map_apply(map, 0);
	cr_expect_str_eq(perf_map_find(map, 0x200)->name, "new");
	cr_expect_eq(perf_map_find(map, 0x100)->serial, kept);
	perf_map_free(map);
}
