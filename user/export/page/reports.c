/* The views of `unspool report` that the page's script cannot work out, as finished tables. */
#include <string.h>

#include "analyze/view.h"
#include "export/json_numbers.h"
#include "export/page/page.h"
#include "output/column.h"
#include "output/format.h"
#include "output/frames.h"

enum {
	MAX_ROWS = 100,
	FRAMES_SHOWN = 8,
	FUNCTION_WIDTH = 60
};

/* The script has its own tables for these, which follow the selection. */
static const char *const left_to_script[] = { "summary", "threads",  "functions",
					      "waits",	 "syscalls", NULL };

/* The other views go through every event several times: too slow to wait for in a large run. */
static const char *const quick_views[] = { "deadlocks", "critical-path", "placement", NULL };
#define MAX_EVENTS_FOR_ALL_VIEWS 200000

static bool is_shown(sqlite3_stmt *rows, int column)
{
	const enum column_kind kind = column_kind(sqlite3_column_name(rows, column));

	return kind != COLUMN_BAR && kind != COLUMN_ESTIMATED;
}

/* A column `estimated` is about all the row's durations, and X_estimated about X_ns. */
static bool is_estimate(sqlite3_stmt *row, const char *name)
{
	g_autofree char *own = g_strdup_printf("%.*sestimated", (int)strlen(name) - 2, name);

	for (int column = 0; column < sqlite3_column_count(row); column++)
		if (g_str_equal(sqlite3_column_name(row, column), "estimated") ||
		    g_str_equal(sqlite3_column_name(row, column), own))
			return sqlite3_column_int(row, column);
	return false;
}

/* From the program's own code outwards. */
static char *stack_text(sqlite3 *db, sqlite3_value *stack_id)
{
	g_autoptr(GArray) frames = frames_read(db, stack_id);
	GString *text = g_string_new(NULL);
	guint first = 0;

	for (guint i = 0; i < frames->len; i++)
		if (g_array_index(frames, struct shown_frame, i).is_caller && !first)
			first = i;
	for (guint i = first; i < MIN(frames->len, first + FRAMES_SHOWN); i++) {
		g_autofree char *name = format_function(
			g_array_index(frames, struct shown_frame, i).function, FUNCTION_WIDTH);

		g_string_append_printf(text, "%s%s", i > first ? " ← " : "", name);
	}
	return g_string_free(text, FALSE);
}

static char *cell_text(struct page *page, sqlite3_stmt *row, int column)
{
	const char *name = sqlite3_column_name(row, column);
	const enum column_kind kind = column_kind(name);
	sqlite3_value *value = sqlite3_column_value(row, column);
	g_autofree char *text = NULL;

	if (kind == COLUMN_STACK)
		return stack_text(page->model->db, value);
	text = column_text(kind, value, page->start_ns);
	if (kind == COLUMN_DURATION && sqlite3_value_int64(value) && is_estimate(row, name))
		return g_strconcat("~", text, NULL);
	return g_steal_pointer(&text);
}

/* Its text, and the number that it sorts by if it has one. */
static void write_cell(struct page *page, sqlite3_stmt *row, int column)
{
	const int type = sqlite3_column_type(row, column);
	const bool number = (type == SQLITE_INTEGER || type == SQLITE_FLOAT) &&
			    column_kind(sqlite3_column_name(row, column)) != COLUMN_STACK;
	g_autofree char *text = cell_text(page, row, column);
	g_autoptr(GString) key = g_string_new(number ? NULL : ",null");

	if (number)
		json_append_double(key, ",", sqlite3_column_double(row, column));
	fputc('[', page->out);
	page_write_text(page, text);
	fprintf(page->out, "%s]", key->str);
}

static void write_columns(struct page *page, sqlite3_stmt *rows, bool titles)
{
	const char *separator = "";

	fputc('[', page->out);
	for (int column = 0; column < sqlite3_column_count(rows); column++) {
		g_autofree char *title = column_title(sqlite3_column_name(rows, column));

		if (!is_shown(rows, column))
			continue;
		fputs(separator, page->out);
		separator = ",";
		if (titles)
			page_write_text(page, title);
		else
			write_cell(page, rows, column);
	}
	fputc(']', page->out);
}

static int write_section(struct page *page, const struct view *view,
			 const struct view_section *section, struct error *err)
{
	static const char *const layouts[] = {
		[LAYOUT_TABLE] = "table", [LAYOUT_FIELDS] = "fields", [LAYOUT_LINES] = "lines"
	};
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = view_prepare(page->model, view, section, NULL, &rows, err);

	if (rc < 0 || (rc = sql_step(rows, err)) <= 0)
		return rc;
	page_begin_item(page);
	fprintf(page->out, "{\"view\":\"%s\",\"first\":%s,\"layout\":\"%s\",\"title\":", view->name,
		section == view->sections->pdata[0] ? "true" : "false", layouts[section->layout]);
	page_write_text(page, section->title);
	fputs(",\"note\":", page->out);
	page_write_text(page, section->note);
	fputs(",\"columns\":", page->out);
	write_columns(page, rows, true);
	fputs(",\"rows\":[", page->out);
	for (int count = 0; rc > 0 && count < MAX_ROWS; count++) {
		fputs(count ? "," : "", page->out);
		write_columns(page, rows, false);
		rc = sql_step(rows, err);
	}
	fprintf(page->out, "],\"cut\":%s}\n", rc > 0 ? "true" : "false");
	return MIN(rc, 0);
}

/* 1 if the view declines to be shown for this model. */
static int refuses(struct model *model, const struct view *view, struct error *err)
{
	g_autoptr(sqlite3_stmt) reasons = NULL;
	const int rc =
		view->refusal ? view_prepare(model, view, view->refusal, NULL, &reasons, err) : 0;

	return reasons ? sql_step(reasons, err) : rc;
}

static int write_view(struct page *page, const struct view *view, struct error *err)
{
	int rc = refuses(page->model, view, err);

	for (guint i = 0; rc == 0 && i < view->sections->len; i++)
		rc = write_section(page, view, view->sections->pdata[i], err);
	return MIN(rc, 0);
}

int page_write_reports(struct page *page, struct error *err)
{
	const int64_t events =
		sql_int(page->model->db,
			"SELECT (SELECT count(*) FROM off_cpu) + (SELECT count(*) FROM mark)", 0);
	g_autoptr(GString) left_out = g_string_new(NULL);
	int rc = 0;

	page_begin_list(page, "reports");
	for (const struct view *const *view = view_list(); rc == 0 && *view; view++) {
		const char *name = (*view)->name;

		if ((*view)->operand || g_strv_contains(left_to_script, name))
			continue;
		if (events <= MAX_EVENTS_FOR_ALL_VIEWS || g_strv_contains(quick_views, name))
			rc = write_view(page, *view, err);
		else
			g_string_append_printf(left_out, "%s%s", left_out->len ? ", " : "", name);
	}
	page_end_list(page);
	if (left_out->len)
		page_note(page, "It lacks the details that `unspool report --view` gives for %s.",
			  left_out->str);
	return rc;
}
