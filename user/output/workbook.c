#include "output/workbook.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <xlsxwriter.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/output_file.h"
#include "model/sql.h"
#include "output/column.h"

#define MAX_CELL_CHARACTERS 32767
#define MAX_COLUMN_WIDTH 80

struct book {
	sqlite3 *db;
	const struct sheet *sheets;
	lxw_workbook *file;
	lxw_format *heading, *duration, *percent, *text;
};

static size_t write_text(lxw_worksheet *sheet, lxw_row_t row, int column, const char *text,
			 lxw_format *format)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	const long length = g_utf8_strlen(valid, -1);

	/* XML has no room for U+FFFE and U+FFFF. */
	for (char *at = valid; (at = strstr(at, "\xef\xbf")); at += 3)
		if ((unsigned char)at[2] >= 0xbe)
			at[2] = '\xbd';
	if (length > MAX_CELL_CHARACTERS)
		memcpy(g_utf8_offset_to_pointer(valid, MAX_CELL_CHARACTERS - 3), "...", 4);
	worksheet_write_string(sheet, row, column, valid, format);
	return length;
}

/* Returns the width that the value needs beyond a number's. */
static size_t write_cell(const struct book *book, lxw_worksheet *sheet, lxw_row_t row,
			 sqlite3_stmt *rows, int column)
{
	const enum column_kind kind = column_kind(sqlite3_column_name(rows, column));
	const int type = sqlite3_column_type(rows, column);
	double number;

	if (type == SQLITE_NULL)
		return 0;
	if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
		return write_text(sheet, row, column, sql_column_text(rows, column), book->text);
	number = sqlite3_column_double(rows, column);
	if (kind == COLUMN_DURATION)
		worksheet_write_number(sheet, row, column, number / NS_PER_MS, book->duration);
	else
		worksheet_write_number(sheet, row, column, number,
				       kind == COLUMN_PERCENT ? book->percent : NULL);
	return 0;
}

static size_t write_heading(const struct book *book, lxw_worksheet *sheet, int column,
			    const char *name)
{
	const enum column_kind kind = column_kind(name);
	g_autofree char *title = column_title(name);
	g_autofree char *with_unit = g_strconcat(title,
						 kind == COLUMN_DURATION  ? " (ms)"
						 : kind == COLUMN_PERCENT ? " (%)"
									  : "",
						 NULL);

	return write_text(sheet, 0, column, with_unit, book->heading);
}

/* `rc` is the result of the first step. */
static int fill_sheet(const struct book *book, lxw_worksheet *sheet, sqlite3_stmt *rows, int rc,
		      struct error *err)
{
	const int columns = sqlite3_column_count(rows);
	size_t *widths = g_new(size_t, columns);
	lxw_row_t row = 1;

	for (int i = 0; i < columns; i++)
		widths[i] = write_heading(book, sheet, i, sqlite3_column_name(rows, i));
	for (; rc > 0 && row < LXW_ROW_MAX; rc = sql_step(rows, err), row++) {
		for (int i = 0; i < columns; i++) {
			const size_t width = write_cell(book, sheet, row, rows, i);

			widths[i] = MAX(widths[i], width);
		}
	}
	if (rc > 0)
		log_warning("a sheet holds only its first %u rows; the JSON file has all", row - 1);
	for (int i = 0; i < columns; i++)
		worksheet_set_column(sheet, i, i, MIN(widths[i] + 4, MAX_COLUMN_WIDTH), NULL);
	g_free(widths);
	worksheet_freeze_panes(sheet, 1, 0);
	worksheet_autofilter(sheet, 0, 0, row - 1, columns - 1);
	return MIN(rc, 0);
}

static int add_sheets(struct book *book, struct error *err)
{
	int rc = 0;

	book->heading = workbook_add_format(book->file);
	book->duration = workbook_add_format(book->file);
	book->percent = workbook_add_format(book->file);
	book->text = workbook_add_format(book->file);
	format_set_bold(book->heading);
	format_set_num_format(book->duration, "#,##0.000");
	format_set_num_format(book->percent, "0.0");
	format_set_text_wrap(book->text);

	for (const struct sheet *sheet = book->sheets; rc >= 0 && sheet->name; sheet++) {
		g_autoptr(sqlite3_stmt) rows = NULL;

		rc = sql_prepare(book->db, sheet->sql, &rows, err);
		if (rc >= 0)
			rc = sql_step(rows, err);
		if (rc > 0 || (rc == 0 && sheet == book->sheets))
			rc = fill_sheet(book, workbook_add_worksheet(book->file, sheet->name), rows,
					rc, err);
	}
	return rc;
}

/* The library writes only to a path, so it gets a temporary one. */
static int write_book(FILE *out, void *context, struct error *err)
{
	struct book *book = context;
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;
	g_autofree char *bytes = NULL;
	const int fd = g_file_open_tmp("unspool-XXXXXX.xlsx", &path, &error);
	lxw_error status;
	gsize size;
	int rc;

	if (fd < 0)
		return fail(err, -EIO, "%s; set TMPDIR to a directory with room", error->message);
	close(fd);
	book->file = workbook_new(path);
	rc = add_sheets(book, err);
	status = workbook_close(book->file);
	if (rc >= 0 &&
	    (status != LXW_NO_ERROR || !g_file_get_contents(path, &bytes, &size, &error)))
		rc = fail(err, -EIO,
			  "cannot make the spreadsheet: %s; set TMPDIR to a directory with room",
			  error ? error->message : lxw_strerror(status));
	else if (rc >= 0)
		fwrite(bytes, 1, size, out);
	unlink(path);
	return rc;
}

int workbook_write(const char *path, sqlite3 *db, const struct sheet *sheets, struct error *err)
{
	struct book book = { .db = db, .sheets = sheets };

	return output_write_path(path, write_book, &book, err);
}
