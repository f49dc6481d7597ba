#include "model/off_cpu/values.h"

#include <string.h>

struct totals {
	int64_t count, wait_ns, max_ns, wait_weight_ns, owned;
	double sampled_count;
};

char *off_cpu_column_names(int count)
{
	GString *names = g_string_new(NULL);

	for (int column = 0; column < count; column++)
		g_string_append_printf(names, "%s%s", column ? ", " : "",
				       off_cpu_columns[column].name);
	return g_string_free(names, false);
}

void off_cpu_take_value(struct off_cpu_store *store, struct off_cpu_values *values, int column,
			sqlite3_value *value)
{
	if (off_cpu_columns[column].is_text)
		off_cpu_cell_at(values, column)->text =
			off_cpu_text(store, (const char *)sqlite3_value_text(value));
	else if (sqlite3_value_type(value) == SQLITE_NULL)
		off_cpu_cell_at(values, column)->number = RECORD_NULL;
	else
		off_cpu_cell_at(values, column)->number = sqlite3_value_int64(value);
}

static void take_columns(struct off_cpu_store *store, sqlite3_stmt *row, int count,
			 struct off_cpu_values *values)
{
	*values = off_cpu_nulls;
	for (int column = 0; column < count; column++)
		off_cpu_take_value(store, values, column, sqlite3_column_value(row, column));
}

int off_cpu_read_rows(struct off_cpu_store *store, sqlite3 *db, struct error *err)
{
	g_autofree char *names = off_cpu_column_names(OFF_CPU_COLUMNS);
	g_autoptr(sqlite3_stmt) rows = NULL;
	struct off_cpu_values values;
	int rc = sql_prepare_format(db, &rows, err, "SELECT %s FROM off_cpu", names);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		take_columns(store, rows, OFF_CPU_COLUMNS, &values);
		off_cpu_add(store, &values);
	}
	return rc;
}

int off_cpu_read_groups(struct off_cpu_store *store, sqlite3 *db, struct error *err)
{
	g_autofree char *names = off_cpu_column_names(OFF_CPU_GROUP_COLUMNS);
	g_autoptr(sqlite3_stmt) groups = NULL;
	struct off_cpu_values values;
	int rc = sql_prepare_format(db, &groups, err, "SELECT %s, id FROM off_cpu_group", names);

	while (rc >= 0 && (rc = sql_step(groups, err)) > 0) {
		take_columns(store, groups, OFF_CPU_GROUP_COLUMNS, &values);
		off_cpu_set_group(store,
				  (uint32_t)sqlite3_column_int64(groups, OFF_CPU_GROUP_COLUMNS),
				  &values.group);
	}
	return rc;
}

/* A damaged file's times may be anything, so sums wrap around. */
static int64_t sum_of(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

static void add_row(struct totals *totals, const struct off_cpu_row *row,
		    const struct off_cpu_detail *detail)
{
	const bool has_length = row->woken_ns != RECORD_NULL && row->start_ns != RECORD_NULL;
	const int64_t wait_ns = has_length ? sum_of(row->woken_ns, -row->start_ns) : 0;
	const int64_t weight = or_zero(detail->wait_weight_ns);

	totals->count++;
	totals->wait_ns = sum_of(totals->wait_ns, wait_ns);
	totals->max_ns = MAX(totals->max_ns, wait_ns);
	totals->wait_weight_ns = sum_of(totals->wait_weight_ns, weight);
	totals->owned += detail->owner_id != RECORD_NULL;
	if (weight)
		totals->sampled_count += (double)weight / (double)MAX(wait_ns, 1000);
}

static int insert_group(sqlite3_stmt *insert, guint number, const struct off_cpu_group *group,
			const struct totals *totals, struct error *err)
{
	const int64_t figures[] = { number,	    totals->count,	    totals->wait_ns,
				    totals->max_ns, totals->wait_weight_ns, totals->owned };
	int index = 1;

	for (int column = 0; column < OFF_CPU_GROUP_COLUMNS; column++, index++) {
		union off_cpu_cell cell;

		memcpy(&cell, (const char *)group + off_cpu_columns[column].offset, sizeof(cell));
		if (off_cpu_columns[column].is_text)
			sqlite3_bind_text(insert, index, cell.text, -1, SQLITE_STATIC);
		else if (cell.number == RECORD_NULL)
			sqlite3_bind_null(insert, index);
		else
			sqlite3_bind_int64(insert, index, cell.number);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		sqlite3_bind_int64(insert, index++, figures[i]);
	sqlite3_bind_double(insert, index, totals->sampled_count);
	return sql_step(insert, err);
}

int off_cpu_write_groups(struct off_cpu_store *store, sqlite3 *db, struct error *err)
{
	const GPtrArray *groups = store->groups.members;
	g_autofree struct totals *totals = g_new0(struct totals, groups->len);
	g_autofree char *names = off_cpu_column_names(OFF_CPU_GROUP_COLUMNS);
	g_autoptr(sqlite3_stmt) insert = NULL;
	int rc = sql_run(db, "DELETE FROM off_cpu_group", err);

	for (guint t = 0; t < store->threads->len; t++) {
		const GArray *rows = off_cpu_sorted(store->threads->pdata[t]);

		for (guint i = 0; i < rows->len; i++) {
			const struct off_cpu_row *row = off_cpu_row_at(rows, i);

			add_row(&totals[row->group], row, off_cpu_detail_of(store, row));
		}
	}
	if (rc == 0)
		rc = sql_prepare_format(
			db, &insert, err,
			"INSERT INTO off_cpu_group (%s, id, count, wait_ns, max_ns, wait_weight_ns, owned,"
			" sampled_count) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			names);
	for (guint number = 1; rc == 0 && number < groups->len; number++)
		if (totals[number].count)
			rc = insert_group(insert, number, groups->pdata[number], &totals[number],
					  err);
	return rc;
}
