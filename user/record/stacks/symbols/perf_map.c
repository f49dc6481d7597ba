#include "record/stacks/symbols/perf_map.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/stacks/symbols/ranges.h"

#define BLOCK_BYTES (64 << 10)

#define TAIL_BYTES 64

struct held_line {
	uint64_t time_ns;
	struct jit_function *function;
};

struct perf_map {
	int fd;
	off_t taken;
	char tail[TAIL_BYTES]; /* the last of those bytes */
	GQueue held;	       /* of struct held_line */
	GTree *functions;      /* which never overlap */
	uint64_t last_serial;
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

static void free_held_line(void *line)
{
	g_free(((struct held_line *)line)->function);
	g_free(line);
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	close(map->fd);
	g_queue_clear_full(&map->held, free_held_line);
	g_tree_unref(map->functions);
	g_free(map);
}

/* "START SIZE NAME". Writers pad the columns, or part them with tabs. */
static void hold_line(struct perf_map *map, char *line, uint64_t time_ns)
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
	g_queue_push_tail(&map->held, g_memdup2(&(struct held_line){ time_ns, function },
						sizeof(struct held_line)));
}

/*
 * A JVM writes the whole file anew when it is asked. Returns whether the last bytes are as they
 * were.
 */
static bool check_tail(struct perf_map *map)
{
	const off_t size = MIN(map->taken, TAIL_BYTES);
	char tail[TAIL_BYTES] = { 0 };
	const bool is_same = pread(map->fd, tail, (size_t)size, map->taken - size) == size &&
			     !memcmp(tail, map->tail, sizeof(tail));

	memcpy(map->tail, tail, sizeof(tail));
	return is_same;
}

void perf_map_read(struct perf_map *map, uint64_t time_ns)
{
	char block[BLOCK_BYTES];
	ssize_t size;

	if (!check_tail(map))
		map->taken = 0;
	while ((size = pread(map->fd, block, sizeof(block), map->taken)) > 0) {
		char *line = block, *end;

		for (; (end = memchr(line, '\n', (size_t)(block + size - line))); line = end + 1) {
			*end = '\0';
			hold_line(map, line, time_ns);
		}
		if (line == block && size < BLOCK_BYTES)
			break; /* the rest of the line is still to come */
		map->taken += line == block ? size : line - block;
	}
	check_tail(map);
}

uint64_t perf_map_next_change(const struct perf_map *map)
{
	return map->held.head ? ((const struct held_line *)map->held.head->data)->time_ns
			      : UINT64_MAX;
}

static bool is_known(const struct perf_map *map, const struct jit_function *function)
{
	const struct jit_function *known = g_tree_lookup(map->functions, function);

	return known && !memcmp(&known->range, &function->range, sizeof(known->range)) &&
	       !strcmp(known->name, function->name);
}

bool perf_map_apply(struct perf_map *map, uint64_t until_ns)
{
	const uint64_t last_serial = map->last_serial;

	while (map->held.head && perf_map_next_change(map) <= until_ns) {
		struct held_line *line = g_queue_pop_head(&map->held);

		if (!is_known(map, line->function)) {
			struct jit_function *function = g_steal_pointer(&line->function);

			function->serial = ++map->last_serial;
			while (g_tree_remove(map->functions, function))
				continue;
			g_tree_insert(map->functions, function, function);
		}
		free_held_line(line);
	}
	return map->last_serial != last_serial;
}

const struct jit_function *perf_map_find(const struct perf_map *map, uint64_t address)
{
	return g_tree_lookup(map->functions, &(struct address_range){ address, address + 1 });
}
