/* The sums that the page narrows by thread and by time. Their queries are totals/NAME.sql. */
#include "export/page/cube.h"
#include "export/page/page.h"

/* The columns of those queries. */
enum {
	THREAD,
	START,
	END,
	NAME,
	DETAIL,
	STACK,
	TOTAL,
	COUNT,
	MAX,
	ERRORS
};

/* Whole-run sums are made with room to spare, so that the heaviest are known before cutting. */
enum {
	WHOLE_CELLS_SUMMED = 400000
};

struct totals {
	const char *name;
	const char *things;
	guint cells;
	bool by_state; /* its names are states, which are never merged */
	bool by_stack;
};

static const struct totals all_totals[] = {
	{ "profile", "stacks", 50000, true, true },	{ "states", "states", 50000, true, false },
	{ "switches", "switches", 8000, true, false },	{ "waits", "waits", 8000, false, false },
	{ "ranges", "ranges", 8000, false, false },	{ "locks", "locks", 8000, false, false },
	{ "syscalls", "syscalls", 8000, false, false }, { "marks", "marks", 8000, false, false },
	{ "calls", "calls", 8000, false, false },
};

static int fill(struct page *page, const struct totals *totals, bool whole, struct cube *cube,
		struct error *err)
{
	g_autofree char *path = g_strdup_printf("export/page/totals/%s.sql", totals->name);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_file(page->model->db, path, &rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		struct cell event = {
			.thread = -1,
			.name = sql_column_text(rows, NAME),
			.detail = sql_column_text(rows, DETAIL),
			.stack_id = sqlite3_column_int64(rows, STACK),
			.total_ns = sqlite3_column_int64(rows, TOTAL),
			.count = sqlite3_column_int64(rows, COUNT),
			.max_ns = sqlite3_column_int64(rows, MAX),
			.errors = sqlite3_column_int64(rows, ERRORS),
		};

		if (!whole) {
			event.thread = page_thread(page, sqlite3_column_int64(rows, THREAD));
			event.start_ns = page_time(page, sqlite3_column_int64(rows, START));
			event.end_ns = page_time(page, sqlite3_column_int64(rows, END));
		}
		cube_add(cube, event);
	}
	return rc;
}

static void write_cells(struct page *page, const struct totals *totals, const char *name,
			const struct cube *cube)
{
	g_autoptr(GPtrArray) cells = cube_cells(cube);

	page_begin_list(page, name);
	for (guint i = 0; i < cells->len; i++) {
		const struct cell *cell = cells->pdata[i];
		const int64_t values[] = {
			cell->thread,
			cell->start_ns,
			MAX(0, cell->end_ns - cell->start_ns),
			page_string(page, cell->name),
			page_string(page, cell->detail),
			totals->by_stack ? stack_tree_add(&page->stacks, cell->stack_id) : -1,
			cell->total_ns,
			cell->count,
			cell->max_ns,
			cell->errors,
		};

		/* The script takes the last three as 0 if they are left out. */
		page_write_row(page, values, G_N_ELEMENTS(values) - (cell->count ? 0 : 3));
	}
	json_end(&page->json);
}

/* What the page shows while nothing is selected. */
static int write_whole(struct page *page, const struct totals *totals, struct error *err)
{
	const struct cube_limits limits = { WHOLE_CELLS_SUMMED, 1, totals->by_state };
	struct cube cube;
	int rc;

	cube_init(&cube, limits, 0);
	rc = fill(page, totals, true, &cube, err);
	cube_fold(&cube, totals->cells / 2);
	write_cells(page, totals, "whole", &cube);
	page_note(page, "%s the lightest %s are added up as " CUBE_OTHER_NAME ".",
		  cube.folded ? "Throughout," : "While something is selected,", totals->things);
	cube_clear(&cube);
	return rc;
}

static int write_totals(struct page *page, const struct totals *totals, struct error *err)
{
	/* Leave each thread about 16 cells an interval. Past 32 intervals, names matter more. */
	const guint cells_a_thread = totals->cells / (page->thread_count + 1);
	const struct cube_limits limits = { totals->cells, CLAMP(cells_a_thread / 16, 1, 32),
					    totals->by_state };
	struct cube cube;
	int rc;

	cube_init(&cube, limits, page->duration_ns);
	rc = fill(page, totals, false, &cube, err);
	json_object(&page->json, totals->name);
	if (rc == 0 && cube.folded)
		rc = write_whole(page, totals, err);
	write_cells(page, totals, "cells", &cube);
	json_end(&page->json);
	page_note_resolution(page, totals->things, &cube);
	cube_clear(&cube);
	return rc;
}

int page_write_totals(struct page *page, struct error *err)
{
	int rc = 0;

	json_object(&page->json, "totals");
	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(all_totals); i++)
		rc = write_totals(page, &all_totals[i], err);
	json_end(&page->json);
	return rc;
}
