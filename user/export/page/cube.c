#include "export/page/cube.h"

#include <string.h>

#include "export/stacks/reader.h"

enum {
	FIRST_SLOTS = 1 << 14,
	MAX_NAME_BYTES = 32 << 20,
	NAME_OVERHEAD_BYTES = 48
};

static guint cell_hash(gconstpointer key)
{
	const struct cell *cell = key;
	const uint64_t parts[] = { (uint64_t)cell->thread, (uint64_t)cell->slot,
				   (uintptr_t)cell->name, (uintptr_t)cell->detail,
				   (uint64_t)cell->stack_id };
	uint64_t hash = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		hash = (hash ^ hash >> 29 ^ parts[i]) * 0x9e3779b97f4a7c15;
	return (guint)(hash >> 32);
}

static gboolean cell_equal(gconstpointer left, gconstpointer right)
{
	const struct cell *a = left, *b = right;

	return a->thread == b->thread && a->slot == b->slot && a->name == b->name &&
	       a->detail == b->detail && a->stack_id == b->stack_id;
}

/* Equal texts become one pointer. */
static const char *intern(struct cube *cube, const char *text)
{
	char *copy = g_hash_table_lookup(cube->names, text);

	if (copy)
		return copy;
	if (cube->name_bytes > MAX_NAME_BYTES) {
		cube->folded = true;
		return g_hash_table_lookup(cube->names, CUBE_OTHER_NAME);
	}
	cube->name_bytes += strlen(text) + NAME_OVERHEAD_BYTES;
	copy = g_strdup(text);
	g_hash_table_add(cube->names, copy);
	return copy;
}

void cube_init(struct cube *cube, struct cube_limits limits, int64_t duration_ns)
{
	*cube = (struct cube){
		.limits = limits,
		.duration_ns = duration_ns,
		.cells = g_hash_table_new_full(cell_hash, cell_equal, g_free, NULL),
		.names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	while (duration_ns >> cube->slot_shift > FIRST_SLOTS)
		cube->slot_shift++;
	intern(cube, CUBE_OTHER_NAME);
	intern(cube, "");
}

void cube_clear(struct cube *cube)
{
	g_clear_pointer(&cube->cells, g_hash_table_unref);
	g_clear_pointer(&cube->names, g_hash_table_unref);
}

static void merge(struct cube *cube, struct cell *event)
{
	struct cell *cell;

	event->slot = event->start_ns >> cube->slot_shift;
	cell = g_hash_table_lookup(cube->cells, event);
	if (!cell) {
		g_hash_table_add(cube->cells, g_memdup2(event, sizeof(*event)));
		return;
	}
	cell->start_ns = MIN(cell->start_ns, event->start_ns);
	cell->end_ns = MAX(cell->end_ns, event->end_ns);
	cell->total_ns += event->total_ns;
	cell->count += event->count;
	cell->errors += event->errors;
	cell->max_ns = MAX(cell->max_ns, event->max_ns);
}

static GPtrArray *unsorted_cells(const struct cube *cube)
{
	GPtrArray *cells = g_ptr_array_sized_new(g_hash_table_size(cube->cells));
	GHashTableIter each;
	gpointer cell;

	g_hash_table_iter_init(&each, cube->cells);
	while (g_hash_table_iter_next(&each, &cell, NULL))
		g_ptr_array_add(cells, cell);
	return cells;
}

/* Ties are broken, so that the same model always gives the same page. */
static int compare_largest_first(gconstpointer left, gconstpointer right)
{
	const struct cell *a = *(struct cell *const *)left, *b = *(struct cell *const *)right;

	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	if (a->thread != b->thread)
		return a->thread - b->thread;
	if (a->start_ns != b->start_ns)
		return a->start_ns < b->start_ns ? -1 : 1;
	if (a->stack_id != b->stack_id)
		return a->stack_id < b->stack_id ? -1 : 1;
	return a->name != b->name ? strcmp(a->name, b->name) : strcmp(a->detail, b->detail);
}

GPtrArray *cube_cells(const struct cube *cube)
{
	GPtrArray *cells = unsorted_cells(cube);

	g_ptr_array_sort(cells, compare_largest_first);
	return cells;
}

static void coarsen(struct cube *cube)
{
	g_autoptr(GPtrArray) cells = unsorted_cells(cube);

	g_hash_table_steal_all(cube->cells);
	cube->slot_shift++;
	cube->coarsened = true;
	for (guint i = 0; i < cells->len; i++) {
		merge(cube, cells->pdata[i]);
		g_free(cells->pdata[i]);
	}
}

void cube_fold(struct cube *cube, guint kept)
{
	g_autoptr(GPtrArray) cells = cube_cells(cube);

	/* All leave the table first, so that none is merged into one that has yet to move. */
	for (guint i = kept; i < cells->len; i++)
		g_hash_table_steal(cube->cells, cells->pdata[i]);
	for (guint i = kept; i < cells->len; i++) {
		struct cell *cell = cells->pdata[i];

		if (cube->limits.keep_names) {
			cube->folded |= cell->stack_id != 0;
			cell->stack_id = cell->stack_id ? SUMMARISED_STACK : 0;
		} else {
			cube->folded = true;
			cell->name = intern(cube, CUBE_OTHER_NAME);
			cell->detail = intern(cube, "");
		}
		merge(cube, cell);
		g_free(cell);
	}
}

static void make_room(struct cube *cube)
{
	const guint roomy = cube->limits.cells / 4 * 3;

	while (g_hash_table_size(cube->cells) > roomy &&
	       cube->duration_ns >> cube->slot_shift >= cube->limits.least_slots)
		coarsen(cube);
	if (g_hash_table_size(cube->cells) > roomy)
		cube_fold(cube, cube->limits.cells / 2);
	/* With very many threads even the merged cells fill it, so the limit must grow. */
	cube->limits.cells = MAX(cube->limits.cells, g_hash_table_size(cube->cells) / 7 * 8);
}

void cube_add(struct cube *cube, struct cell event)
{
	event.name = intern(cube, event.name);
	event.detail = intern(cube, event.detail);
	merge(cube, &event);
	if (g_hash_table_size(cube->cells) > cube->limits.cells)
		make_room(cube);
}
