/* Host counters, as series of points with the lowest, the mean and the highest value. */
#include "export/page/page.h"
#include "export/timeline/counter_names.h"

enum {
	MAX_SERIES = 200,
	MAX_POINTS = 10000,
	MAX_POINTS_A_SERIES = 400
};

struct point {
	int64_t start_ns, held_ns;
	double sum, min, max;
};

struct series {
	char *title;
	const char *unit;
	struct point points[MAX_POINTS_A_SERIES]; /* one for each slot of time */
	bool holds;				  /* it has had `value` since `since_ns` */
	double value;
	int64_t since_ns;
};

static void free_series(void *element)
{
	struct series *series = element;

	g_free(series->title);
	g_free(series);
}

static char *key_of(sqlite3_stmt *row)
{
	return g_strjoin("\n", sql_column_text(row, 1), sql_column_text(row, 2),
			 sql_column_text(row, 3), NULL);
}

/* The machine's come first, then those that changed most often. */
static int choose_series(struct page *page, GPtrArray *list, GHashTable *by_key, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int64_t all = 0;
	int rc = sql_prepare(
		page->model->db,
		"SELECT p.name || ' (' || p.pid || ')', c.name, process_id, instance FROM ("
		"  SELECT name, process_id, instance, count(DISTINCT value) AS changes"
		"  FROM counter GROUP BY 1, 2, 3"
		") c LEFT JOIN process p ON p.id = process_id"
		" ORDER BY c.name GLOB 'machine_process.*', instance IS NOT NULL, process_id IS NOT NULL,"
		"  iif(process_id OR c.name GLOB 'machine_process.*', changes, 0) DESC,"
		"  c.name, length(instance), instance",
		&rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const struct counter_name name = counter_name_of(sql_column_text(rows, 1));
		const char *instance = sql_column_text(rows, 3),
			   *process = sql_column_text(rows, 0);
		struct series *series;

		if (++all > MAX_SERIES)
			continue;
		series = g_new0(struct series, 1);
		series->title = g_strconcat(name.title, *instance ? ", " : "", instance,
					    *process ? ", " : "", process, NULL);
		series->unit = name.unit;
		g_ptr_array_add(list, series);
		g_hash_table_insert(by_key, key_of(rows), series);
	}
	page_note_cut(page, "the first", list->len, all, "host counters");
	return rc;
}

/* Adds the series' last value, as it held until `until_ns`. */
static void hold(struct series *series, int64_t until_ns, int64_t slot_ns)
{
	while (series->holds && series->since_ns < until_ns) {
		const int64_t slot = series->since_ns / slot_ns;
		const int64_t held_ns = MIN(until_ns, (slot + 1) * slot_ns) - series->since_ns;
		struct point *point = &series->points[slot];

		if (!point->held_ns)
			*point = (struct point){ series->since_ns, 0, 0, series->value,
						 series->value };
		point->held_ns += held_ns;
		point->sum += series->value * (double)held_ns;
		point->min = MIN(point->min, series->value);
		point->max = MAX(point->max, series->value);
		series->since_ns += held_ns;
	}
	series->since_ns = until_ns;
}

static int add_values(struct page *page, GHashTable *by_key, int64_t slot_ns, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(page->model->db,
			     "SELECT time_ns, name, process_id, instance, value FROM counter"
			     " ORDER BY time_ns",
			     &rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		g_autofree char *key = key_of(rows);
		struct series *series = g_hash_table_lookup(by_key, key);

		if (!series)
			continue;
		hold(series, page_time(page, sqlite3_column_int64(rows, 0)), slot_ns);
		series->holds = sqlite3_column_type(rows, 4) != SQLITE_NULL;
		series->value = sqlite3_column_double(rows, 4);
	}
	return rc;
}

static void write_series(struct page *page, const struct series *series)
{
	struct json *json = &page->json;

	json_object(json, NULL);
	page_write_text(page, "name", series->title);
	json_string(json, "unit", series->unit);
	page_begin_list(page, "points");
	for (int i = 0; i < MAX_POINTS_A_SERIES; i++) {
		const struct point *point = &series->points[i];

		if (!point->held_ns)
			continue;
		json_array(json, NULL);
		json_int(json, NULL, point->start_ns);
		json_int(json, NULL, point->held_ns);
		json_double(json, NULL, point->sum / (double)point->held_ns);
		json_double(json, NULL, point->min);
		json_double(json, NULL, point->max);
		json_end(json);
	}
	json_end(json);
	json_end(json);
}

int page_write_counters(struct page *page, struct error *err)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(free_series);
	g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	int rc = choose_series(page, list, by_key, err);
	const int slots = MIN(MAX_POINTS_A_SERIES, MAX_POINTS / MAX(1, (int)list->len));
	const int64_t slot_ns = page->duration_ns / slots + 1;

	if (rc == 0)
		rc = add_values(page, by_key, slot_ns, err);
	page_begin_list(page, "counters");
	for (guint i = 0; i < list->len; i++) {
		hold(list->pdata[i], page->duration_ns, slot_ns);
		write_series(page, list->pdata[i]);
	}
	json_end(&page->json);
	return rc;
}
