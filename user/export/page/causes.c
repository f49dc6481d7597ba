/* Blocked time by thread, time and chain of wakers, for the picture of who waits for whom. */
#include "export/page/cube.h"
#include "export/page/page.h"

enum {
	MAX_CELLS = 12000,
	MAX_BRIEF_CELLS = 6000,
	MAX_ROWS_IN_FULL = 200000 /* with more, chains that name their threads would never fit */
};

#define FIELD_SEPARATOR "\x1f"

/* Of a chain, as causes.sql gives it. */
enum field {
	STATE,
	STACK,
	LINKS,
	NEXT_THREAD,
	NEXT_STATE,
	NEXT_STACK,
	WAKER_STACK,
	CAUSE_THREAD,
	CAUSE_STATE,
	CAUSE_STACK,
	CAUSE_IS_IDLE,
	NEXT_NAME,
	CAUSE_NAME,
	ENDED_BY,
	LOCK,
	FIELDS
};

static int fill(struct page *page, bool in_brief, struct cube *cube, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_file(page->model->db, "export/page/causes.sql", &rows, err);

	cube_clear(cube);
	cube_init(cube, (struct cube_limits){ in_brief ? MAX_BRIEF_CELLS : MAX_CELLS, 1, false },
		  page->duration_ns);
	if (rc == 0)
		sqlite3_bind_int(rows, 1, in_brief);
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const struct cell row = {
			.thread = page_thread(page, sqlite3_column_int64(rows, 0)),
			.start_ns = page_time(page, sqlite3_column_int64(rows, 1)),
			.end_ns = page_time(page, sqlite3_column_int64(rows, 2)),
			.total_ns = sqlite3_column_int64(rows, 3),
			.name = sql_column_text(rows, 4),
			.detail = "",
		};

		cube_add(cube, row);
	}
	return rc;
}

static int64_t number(const char *field)
{
	return g_ascii_strtoll(field, NULL, 10);
}

/* A stack's place, or for running its function, as in every other table. */
static int64_t place_string(struct page *page, sqlite3_stmt *site, const char *stack,
			    const char *state)
{
	int64_t index = 0;

	sqlite3_bind_int64(site, 1, number(stack));
	if (sqlite3_step(site) == SQLITE_ROW)
		index = page_string(page, sql_column_text(site, g_str_equal(state, "running")));
	sqlite3_reset(site);
	return index;
}

static void write_fields(struct page *page, sqlite3_stmt *site, char *const *field)
{
	const int64_t values[] = {
		page_string(page, field[STATE]),
		stack_tree_add(&page->stacks, number(field[STACK])),
		place_string(page, site, field[STACK], field[STATE]),
		page_string(page, field[LOCK]),
		number(field[LINKS]),
		page_string(page, field[ENDED_BY]),
		page_own_thread(page, number(field[CAUSE_THREAD])),
		page_string(page, field[CAUSE_NAME]),
		page_string(page, field[CAUSE_STATE]),
		stack_tree_add(&page->stacks, number(field[CAUSE_STACK])),
		place_string(page, site, field[CAUSE_STACK], field[CAUSE_STATE]),
		number(field[CAUSE_IS_IDLE]),
		page_own_thread(page, number(field[NEXT_THREAD])),
		page_string(page, field[NEXT_NAME]),
		page_string(page, field[NEXT_STATE]),
		stack_tree_add(&page->stacks, number(field[NEXT_STACK])),
		stack_tree_add(&page->stacks, number(field[WAKER_STACK])),
	};

	page_write_row(page, values, G_N_ELEMENTS(values));
}

/* Numbers the chains as it goes. The summarised one is an empty row. */
static void write_chains(struct page *page, sqlite3_stmt *site, const GPtrArray *cells,
			 GHashTable *indexes)
{
	page_begin_list(page, "chains");
	for (guint i = 0; i < cells->len; i++) {
		const struct cell *cell = cells->pdata[i];
		g_auto(GStrv) fields = NULL;

		if (g_hash_table_contains(indexes, cell->name))
			continue;
		g_hash_table_insert(indexes, (char *)cell->name,
				    GUINT_TO_POINTER(g_hash_table_size(indexes)));
		fields = g_strsplit(cell->name, FIELD_SEPARATOR, FIELDS);
		if (g_strv_length(fields) == FIELDS)
			write_fields(page, site, fields);
		else
			page_write_row(page, NULL, 0);
	}
	json_end(&page->json);
}

static void write_cube(struct page *page, sqlite3_stmt *site, const struct cube *cube)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) cells = cube_cells(cube);

	write_chains(page, site, cells, indexes);
	page_begin_list(page, "causes");
	for (guint i = 0; i < cells->len; i++) {
		const struct cell *cell = cells->pdata[i];
		const int64_t values[] = {
			cell->thread,
			cell->start_ns,
			MAX(0, cell->end_ns - cell->start_ns),
			cell->total_ns,
			GPOINTER_TO_UINT(g_hash_table_lookup(indexes, cell->name)),
		};

		page_write_row(page, values, G_N_ELEMENTS(values));
	}
	json_end(&page->json);
}

int page_write_causes(struct page *page, struct error *err)
{
	sqlite3 *db = page->model->db;
	bool in_brief = sql_int(db, "SELECT count(*) FROM cause", 0) > MAX_ROWS_IN_FULL;
	g_autoptr(sqlite3_stmt) site = NULL;
	struct cube cube = { 0 };
	int rc = sql_prepare(db, "SELECT place, short_name(function) FROM site WHERE stack_id = ?",
			     &site, err);

	if (rc == 0)
		rc = fill(page, in_brief, &cube, err);
	if (rc == 0 && cube.folded && !in_brief) {
		in_brief = true;
		rc = fill(page, in_brief, &cube, err);
	}
	if (rc == 0)
		write_cube(page, site, &cube);
	if (in_brief)
		page_note(page, "A chain of wakers shows only its end, by the thread's name.");
	if (cube.folded)
		page_note(page, "The lightest chains are added up as " CUBE_OTHER_NAME ".");
	page_note_resolution(page, "causes", &cube);
	cube_clear(&cube);
	return rc;
}
