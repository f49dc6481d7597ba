/*
 * An eponymous virtual table, which SQLite finds by its module's name where no real table has that
 * name. A rowid is the thread's number and the row's index.
 */
#include "model/off_cpu/table.h"

#include "base/search.h"
#include "model/off_cpu/values.h"

#define SCHEMA "model/schema/28-off-cpu.sql"

/* A plan's arguments come in this order. */
enum plan {
	BY_ROWID = 1 << 0,
	BY_THREAD = 1 << 1,
	AT_START = 1 << 2,
	FROM_START = 1 << 3,
	TO_START = 1 << 4,
	BACKWARDS = 1 << 5,
};

struct table {
	sqlite3_vtab base;
	struct off_cpu_store *store;
};

struct cursor {
	sqlite3_vtab_cursor base;
	struct off_cpu_store *store;
	struct off_cpu_thread *thread;
	guint next_thread; /* in threads_by_id; past the end if only one is wanted */
	int64_t index, left, step;
};

static int connect_table(sqlite3 *db, void *store, int count G_GNUC_UNUSED,
			 const char *const *arguments G_GNUC_UNUSED, sqlite3_vtab **base,
			 char **message G_GNUC_UNUSED)
{
	g_autoptr(GString) sql = g_string_new("CREATE TABLE x ");
	struct table *table;
	int rc;

	for (int i = 0; i < OFF_CPU_COLUMNS; i++)
		g_string_append_printf(sql, "%c%s %s", i ? ',' : '(', off_cpu_columns[i].name,
				       off_cpu_columns[i].is_text ? "TEXT" : "INTEGER");
	rc = sqlite3_declare_vtab(db, g_string_append_c(sql, ')')->str);
	if (rc != SQLITE_OK)
		return rc;
	table = g_new0(struct table, 1);
	table->store = store;
	*base = &table->base;
	return sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
}

static int disconnect_table(sqlite3_vtab *base)
{
	g_free(base);
	return SQLITE_OK;
}

/* Makes the first usable constraint with either operator the plan's next argument. */
static void use_constraint(sqlite3_index_info *info, enum plan part, int column, int op,
			   int other_op)
{
	for (int i = 0; i < info->nConstraint; i++) {
		const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];

		if (constraint->usable && constraint->iColumn == column &&
		    (constraint->op == op || constraint->op == other_op)) {
			info->idxNum |= part;
			info->aConstraintUsage[i].argvIndex = __builtin_popcount(info->idxNum);
			return;
		}
	}
}

/* SQLite checks each constraint again, so a plan need only leave out no row that passes. */
static int choose_plan(sqlite3_vtab *base G_GNUC_UNUSED, sqlite3_index_info *info)
{
	const int equal = SQLITE_INDEX_CONSTRAINT_EQ;

	use_constraint(info, BY_ROWID, -1, equal, equal);
	if (!info->idxNum)
		use_constraint(info, BY_THREAD, OFF_CPU_THREAD_COLUMN, equal, equal);
	if (info->idxNum == BY_THREAD)
		use_constraint(info, AT_START, OFF_CPU_START_COLUMN, equal, equal);
	if (info->idxNum == BY_THREAD) {
		use_constraint(info, FROM_START, OFF_CPU_START_COLUMN, SQLITE_INDEX_CONSTRAINT_GT,
			       SQLITE_INDEX_CONSTRAINT_GE);
		use_constraint(info, TO_START, OFF_CPU_START_COLUMN, SQLITE_INDEX_CONSTRAINT_LT,
			       SQLITE_INDEX_CONSTRAINT_LE);
	}
	if (info->idxNum & (BY_ROWID | AT_START))
		info->estimatedRows = 1;
	else
		info->estimatedRows =
			info->idxNum ? 256 >> 2 * __builtin_popcount(info->idxNum) : 1000000;
	info->estimatedCost = (double)info->estimatedRows;
	if (info->idxNum & BY_THREAD && info->nOrderBy == 1 &&
	    info->aOrderBy[0].iColumn == OFF_CPU_START_COLUMN) {
		info->orderByConsumed = true;
		info->idxNum |= info->aOrderBy[0].desc ? BACKWARDS : 0;
	} else if (!info->idxNum && info->nOrderBy == 2) {
		info->orderByConsumed = info->aOrderBy[0].iColumn == OFF_CPU_THREAD_COLUMN &&
					info->aOrderBy[1].iColumn == OFF_CPU_START_COLUMN &&
					!info->aOrderBy[0].desc && !info->aOrderBy[1].desc;
	}
	return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
	struct cursor *cursor = g_new0(struct cursor, 1);

	cursor->store = ((struct table *)base)->store;
	*opened = &cursor->base;
	return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
	g_free(base);
	return SQLITE_OK;
}

/* Moves on until it is at a row that was not removed, or `left` is 0. */
static void find_row(struct cursor *cursor)
{
	const GPtrArray *threads = cursor->store->threads_by_id;

	while (cursor->left || cursor->next_thread < threads->len) {
		if (!cursor->left) {
			cursor->thread = threads->pdata[cursor->next_thread++];
			cursor->index = 0;
			cursor->left = off_cpu_sorted(cursor->thread)->len;
			continue;
		}
		if (off_cpu_row_at(cursor->thread->rows, (guint)cursor->index)->group)
			return;
		cursor->index += cursor->step;
		cursor->left--;
	}
}

/* How many rows start before the bound, or with `or_at` also at it. */
static int64_t rows_until(const GArray *rows, sqlite3_value *bound, bool or_at)
{
	const int64_t time = sqlite3_value_int64(bound);

	if (!or_at && time == INT64_MIN)
		return 0;
	return FIRST_ABOVE(rows, struct off_cpu_row, start_ns, or_at ? time : time - 1);
}

static void seek_thread(struct cursor *cursor, int plan, sqlite3_value **bounds)
{
	const GArray *rows = off_cpu_sorted(cursor->thread);
	int64_t first = 0, end = rows->len;

	if (plan & (AT_START | FROM_START))
		first = rows_until(rows, bounds[0], false);
	if (plan & (AT_START | TO_START))
		end = rows_until(rows, bounds[plan & FROM_START ? 1 : 0], true);
	cursor->left = MAX(end - first, 0);
	cursor->index = plan & BACKWARDS ? end - 1 : first;
}

/* NULL if there is no such row. */
static struct off_cpu_thread *thread_of_rowid(const struct off_cpu_store *store, int64_t rowid)
{
	const uint64_t number = (uint64_t)rowid >> 32;
	struct off_cpu_thread *thread =
		number < store->threads->len ? store->threads->pdata[number] : NULL;

	return thread && (guint)rowid < thread->rows->len ? thread : NULL;
}

static int start_scan(sqlite3_vtab_cursor *base, int plan, const char *name G_GNUC_UNUSED,
		      int count, sqlite3_value **arguments)
{
	struct cursor *cursor = (struct cursor *)base;

	cursor->next_thread = plan ? G_MAXUINT : 0;
	cursor->step = plan & BACKWARDS ? -1 : 1;
	cursor->left = 0;
	for (int i = 0; i < count; i++)
		if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
			return SQLITE_OK;
	if (plan & BY_ROWID) {
		cursor->thread = thread_of_rowid(cursor->store, sqlite3_value_int64(arguments[0]));
		cursor->index = (guint)sqlite3_value_int64(arguments[0]);
		cursor->left = cursor->thread != NULL;
	} else if (plan & BY_THREAD) {
		cursor->thread = off_cpu_thread(cursor->store, sqlite3_value_int64(arguments[0]));
		if (cursor->thread)
			seek_thread(cursor, plan, arguments + 1);
	}
	find_row(cursor);
	return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
	struct cursor *cursor = (struct cursor *)base;

	cursor->index += cursor->step;
	cursor->left--;
	find_row(cursor);
	return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
	return !((struct cursor *)base)->left;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
	const struct cursor *cursor = (struct cursor *)base;
	const union off_cpu_cell cell = off_cpu_cell(
		cursor->store, off_cpu_row_at(cursor->thread->rows, (guint)cursor->index), column);

	if (sqlite3_vtab_nochange(context))
		return SQLITE_OK;
	if (!off_cpu_columns[column].is_text && cell.number != RECORD_NULL)
		sqlite3_result_int64(context, cell.number);
	else if (off_cpu_columns[column].is_text && cell.text)
		sqlite3_result_text(context, cell.text, -1, SQLITE_STATIC);
	return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
	const struct cursor *cursor = (struct cursor *)base;

	*rowid = (int64_t)cursor->thread->number << 32 | cursor->index;
	return SQLITE_OK;
}

/* The arguments are the old rowid, or NULL to insert; and unless it is deleted, a rowid and a row.
 */
static int change_row(sqlite3_vtab *base, int count, sqlite3_value **arguments,
		      sqlite3_int64 *rowid G_GNUC_UNUSED)
{
	struct off_cpu_store *store = ((struct table *)base)->store;
	const guint index = (guint)sqlite3_value_int64(arguments[0]);
	struct off_cpu_thread *thread = NULL;
	struct off_cpu_values values = off_cpu_nulls;

	if (sqlite3_value_type(arguments[0]) != SQLITE_NULL)
		thread = thread_of_rowid(store, sqlite3_value_int64(arguments[0]));
	if (thread && count == 1) {
		off_cpu_row_at(thread->rows, index)->group = 0;
		return SQLITE_OK;
	}
	for (int column = 0; column + 2 < count; column++) {
		if (thread && sqlite3_value_nochange(arguments[column + 2]))
			*off_cpu_cell_at(&values, column) =
				off_cpu_cell(store, off_cpu_row_at(thread->rows, index), column);
		else
			off_cpu_take_value(store, &values, column, arguments[column + 2]);
	}
	if (thread)
		off_cpu_set(store, thread, index, &values);
	else
		off_cpu_add(store, &values);
	return SQLITE_OK;
}

static const sqlite3_module module = {
	.xConnect = connect_table,
	.xBestIndex = choose_plan,
	.xDisconnect = disconnect_table,
	.xOpen = open_cursor,
	.xClose = close_cursor,
	.xFilter = start_scan,
	.xNext = next_row,
	.xEof = is_at_end,
	.xColumn = give_column,
	.xRowid = give_rowid,
	.xUpdate = change_row,
};

/* The second name still leads to the store once the real table is back. */
static int install(sqlite3 *db, const sqlite3_module *with, struct off_cpu_store *store,
		   struct error *err)
{
	if (sqlite3_create_module(db, "off_cpu", with, store) != SQLITE_OK ||
	    sqlite3_create_module(db, "stored_off_cpu", with, store) != SQLITE_OK)
		return sql_fail(db, err);
	return 0;
}

int off_cpu_serve(struct off_cpu_store *store, sqlite3 *db, struct error *err)
{
	int rc = off_cpu_read_rows(store, db, err);

	if (rc == 0)
		rc = sql_run(db, "DROP TABLE off_cpu", err);
	return rc < 0 ? rc : install(db, &module, store, err);
}

int off_cpu_share(struct off_cpu_store *store, sqlite3 *db, struct error *err)
{
	return install(db, &module, store, err);
}

int off_cpu_settle(sqlite3 *db, struct error *err)
{
	g_autofree char *names = off_cpu_column_names(OFF_CPU_COLUMNS);
	int rc = sql_run_file(db, SCHEMA, err);

	if (rc == 0)
		rc = sql_run_format(db, err,
				    "INSERT INTO off_cpu (%s) SELECT %s FROM stored_off_cpu", names,
				    names);
	return rc < 0 ? rc : install(db, NULL, NULL, err);
}
