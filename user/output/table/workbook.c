#include "output/table/workbook.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <xlsxwriter.h>

#include "base/clock.h"
#include "base/log.h"

#define MAX_CELL_CHARACTERS 32767
#define MAX_COLUMN_WIDTH 80

struct workbook {
	char *path; /* a temporary one, as the library cannot write to a stream */
	int fd;
	lxw_workbook *file;
	lxw_format *heading, *duration, *percent, *text;
};

static size_t write_text(lxw_worksheet *sheet, lxw_row_t row, int column, const char *text,
			 lxw_format *format)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	const long length = g_utf8_strlen(valid, -1);

	/* XML cannot hold U+FFFE and U+FFFF, so they become U+FFFD. */
	for (char *at = valid; (at = strstr(at, "\xef\xbf")); at += 3)
		if ((unsigned char)at[2] >= 0xbe)
			at[2] = '\xbd';
	if (length > MAX_CELL_CHARACTERS)
		memcpy(g_utf8_offset_to_pointer(valid, MAX_CELL_CHARACTERS - 3), "...", 4);
	worksheet_write_string(sheet, row, column, valid, format);
	return length;
}

/* Returns the width of text, and 0 for a number. Durations are written in milliseconds. */
static size_t write_cell(const struct table *table, int index, lxw_worksheet *sheet, int column)
{
	const struct workbook *book = table->output->workbook;
	const enum column_kind kind = table->kinds[index];
	const lxw_row_t row = (lxw_row_t)table->count;
	sqlite3_value *value = table->row[index];

	if (sqlite3_value_type(value) == SQLITE_NULL)
		return 0;
	if (!table_is_number(value))
		return write_text(sheet, row, column, sql_column_text(table->rows, index),
				  book->text);
	if (kind == COLUMN_DURATION)
		worksheet_write_number(sheet, row, column, sqlite3_value_double(value) / NS_PER_MS,
				       book->duration);
	else
		worksheet_write_number(sheet, row, column, sqlite3_value_double(value),
				       kind == COLUMN_PERCENT ? book->percent : NULL);
	return 0;
}

static size_t write_heading(const struct table *table, int index, lxw_worksheet *sheet, int column)
{
	const enum column_kind kind = table->kinds[index];
	const char *unit = kind == COLUMN_DURATION ? " (ms)" : kind == COLUMN_PERCENT ? " (%)" : "";
	g_autofree char *title = column_title(table_column_name(table, index));
	g_autofree char *with_unit = g_strconcat(title, unit, NULL);

	return write_text(sheet, 0, column, with_unit, table->output->workbook->heading);
}

/* Writes the columns that are shown, widens them to fit, and returns their number. */
static int write_row(const struct table *table, lxw_worksheet *sheet, size_t *widths,
		     bool is_heading)
{
	int column = 0;

	for (int i = 0; i < table->columns; i++) {
		if (table_shows(table, i)) {
			const size_t width =
				(is_heading ? write_heading : write_cell)(table, i, sheet, column);

			widths[column] = MAX(widths[column], width);
			column++;
		}
	}
	return column;
}

/* A sheet with no rows is left out, unless it is the first. */
void table_write_sheet(struct table *table)
{
	g_autofree size_t *widths = g_new0(size_t, table->columns);
	bool has_row = table_next(table);
	lxw_worksheet *sheet;
	int columns;

	if (!has_row && table->output->has_table)
		return;
	table->output->has_table = true;
	table->max_rows = LXW_ROW_MAX - 1;
	sheet = workbook_add_worksheet(table->output->workbook->file, table->section->title);
	columns = write_row(table, sheet, widths, true);
	for (; has_row; has_row = table_next(table))
		write_row(table, sheet, widths, false);
	if (table->is_cut)
		log_warning("a sheet holds only its first %d rows; the JSON file has all",
			    LXW_ROW_MAX - 1);
	for (int i = 0; i < columns; i++)
		worksheet_set_column(sheet, i, i, MIN(widths[i] + 4, MAX_COLUMN_WIDTH), NULL);
	worksheet_freeze_panes(sheet, 1, 0);
	worksheet_autofilter(sheet, 0, 0, (lxw_row_t)table->count, columns - 1);
}

/* With no name but in /proc, the file is not left behind however the program ends. */
static void drop_name(struct workbook *book)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", book->fd);

	if (access(link, W_OK) == 0 && unlink(book->path) == 0) {
		g_free(book->path);
		book->path = g_steal_pointer(&link);
	}
}

void workbook_open(struct table_output *output)
{
	g_autoptr(GError) error = NULL;
	struct workbook *book;
	char *path;
	const int fd = g_file_open_tmp("unspool-XXXXXX.xlsx", &path, &error);

	if (fd < 0) {
		output->rc = fail(output->err, -EIO, "%s; set TMPDIR to a directory with room",
				  error->message);
		return;
	}
	output->workbook = book = g_new(struct workbook, 1);
	book->path = path;
	book->fd = fd;
	drop_name(book);
	book->file = workbook_new(book->path);
	book->heading = workbook_add_format(book->file);
	book->duration = workbook_add_format(book->file);
	book->percent = workbook_add_format(book->file);
	book->text = workbook_add_format(book->file);
	format_set_bold(book->heading);
	format_set_num_format(book->duration, "#,##0.000");
	format_set_num_format(book->percent, "0.0");
	format_set_text_wrap(book->text);
}

void workbook_finish(struct table_output *output)
{
	g_autofree struct workbook *book = output->workbook;
	g_autoptr(GError) error = NULL;
	g_autofree char *bytes = NULL;
	lxw_error status;
	gsize size;

	if (!book)
		return;
	status = workbook_close(book->file);
	if (status == LXW_NO_ERROR && g_file_get_contents(book->path, &bytes, &size, &error))
		fwrite(bytes, 1, size, output->out);
	else if (output->rc == 0)
		output->rc =
			fail(output->err, -EIO,
			     "cannot make the spreadsheet: %s; set TMPDIR to a directory with room",
			     error ? error->message : lxw_strerror(status));
	close(book->fd);
	unlink(book->path);
	g_free(book->path);
}
