#include "record/stacks/symbols/perf_map.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/stacks/symbols/ranges.h"

#define BLOCK_BYTES (64 << 10)

struct jit_function {
	struct address_range range;
	char name[];
};

struct perf_map {
	int fd;
	off_t taken;
	GTree *functions; /* which never overlap */
};

/* Ranges that overlap are equal, so a lookup finds whatever lies in one. */
static int compare_ranges(const void *left, const void *right, void *unused)
{
	const struct address_range *a = left, *b = right;

	(void)unused;
	return (a->start >= b->end) - (b->start >= a->end);
}

struct perf_map *perf_map_new(int fd)
{
	struct perf_map *map = g_new0(struct perf_map, 1);

	map->fd = fd;
	map->functions = g_tree_new_full(compare_ranges, NULL, g_free, NULL);
	return map;
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	close(map->fd);
	g_tree_unref(map->functions);
	g_free(map);
}

/* "START SIZE NAME". Writers pad the columns, or part them with tabs. */
static void add_line(struct perf_map *map, char *line)
{
	struct jit_function *function;
	char *size_text, *name;
	uint64_t start = strtoull(line, &size_text, 16);
	uint64_t end = start + strtoull(size_text, &name, 16);

	if (!g_ascii_isspace(*size_text) || !g_ascii_isspace(*name) || end <= start ||
	    !*g_strstrip(name))
		return;
	function = g_malloc(sizeof(*function) + strlen(name) + 1);
	function->range = (struct address_range){ start, end };
	memcpy(function->name, name, strlen(name) + 1);
	while (g_tree_remove(map->functions, function))
		continue;
	g_tree_insert(map->functions, function, function);
}

/* A JVM writes the whole file anew when it is asked, so the last line may not end where it did. */
static bool was_rewritten(const struct perf_map *map)
{
	char last;

	return map->taken && (pread(map->fd, &last, 1, map->taken - 1) != 1 || last != '\n');
}

static void read_new_lines(struct perf_map *map)
{
	char block[BLOCK_BYTES];
	ssize_t size;

	if (was_rewritten(map))
		map->taken = 0;
	while ((size = pread(map->fd, block, sizeof(block), map->taken)) > 0) {
		char *line = block, *end;

		for (; (end = memchr(line, '\n', (size_t)(block + size - line))); line = end + 1) {
			*end = '\0';
			add_line(map, line);
		}
		if (line == block && size < BLOCK_BYTES)
			break; /* the rest of the line is still to come */
		map->taken += line == block ? size : line - block;
	}
}

const char *perf_map_find(struct perf_map *map, uint64_t address)
{
	const struct address_range wanted = { address, address + 1 };
	const struct jit_function *function;

	read_new_lines(map);
	function = g_tree_lookup(map->functions, &wanted);
	return function ? function->name : NULL;
}
