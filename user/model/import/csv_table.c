#include "model/import/csv_table.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "model/import/json_stream.h"

/* A title may stand above the header. */
#define HEADER_LINES 10
#define SEPARATORS ",;\t"

struct csv {
	FILE *file;
	int separator;
	GString *fields; /* of one row, each ended by a NUL */
	GArray *starts;	 /* of gsize, in `fields` */
};

static bool read_row(struct csv *csv)
{
	bool quoted = false;
	int c, previous = 0;

	g_string_truncate(csv->fields, 0);
	g_array_set_size(csv->starts, 0);
	g_array_append_val(csv->starts, csv->fields->len);
	for (; (c = getc_unlocked(csv->file)) != EOF; previous = c) {
		if (c == '"') {
			if (!quoted && previous == '"')
				g_string_append_c(csv->fields, '"');
			quoted = !quoted;
		} else if (!quoted && (c == '\n' || c == '\r')) {
			if (csv->fields->len)
				break;
		} else if (!quoted && c == csv->separator) {
			g_string_append_c(csv->fields, '\0');
			g_array_append_val(csv->starts, csv->fields->len);
		} else {
			g_string_append_c(csv->fields, (char)c);
		}
	}
	return csv->fields->len > 0;
}

/* NULL if the row has no such field. */
static const char *field(const struct csv *csv, int index)
{
	char *text;

	if (index < 0 || index >= (int)csv->starts->len)
		return NULL;
	text = csv->fields->str + g_array_index(csv->starts, gsize, index);
	return g_strstrip(text + json_byte_order_mark(text, strlen(text)));
}

static int find_column(const struct csv *csv, const char *heading)
{
	for (int i = 0; i < (int)csv->starts->len; i++)
		if (g_ascii_strcasecmp(field(csv, i), heading) == 0)
			return i;
	return -1;
}

static bool find_header(struct csv *csv, const char *heading)
{
	for (const char *separator = SEPARATORS; *separator; separator++) {
		csv->separator = (unsigned char)*separator;
		if (fseek(csv->file, 0, SEEK_SET) < 0)
			return false;
		for (int line = 0; line < HEADER_LINES && read_row(csv); line++)
			if (find_column(csv, heading) >= 0)
				return true;
	}
	return false;
}

static int read_rows(struct csv *csv, const char *const *columns, sqlite3_stmt *insert,
		     struct error *err)
{
	const int count = (int)g_strv_length((char **)columns);
	g_autofree int *places = g_new(int, count);
	int rc = 0;

	if (!find_header(csv, columns[0]))
		return fail(err, -EINVAL, "it has no column %s in UTF-8", columns[0]);
	for (int i = 0; i < count; i++)
		places[i] = find_column(csv, columns[i]);
	while (rc >= 0 && read_row(csv)) {
		for (int i = 0; i < count; i++)
			sqlite3_bind_text(insert, i + 1, field(csv, places[i]), -1, SQLITE_STATIC);
		rc = sql_step(insert, err);
	}
	return rc;
}

int csv_read(const char *path, const char *const *columns, sqlite3_stmt *insert, struct error *err)
{
	g_autoptr(GString) fields = g_string_new(NULL);
	g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(gsize));
	struct csv csv = { .file = fopen(path, "re"), .fields = fields, .starts = starts };
	int rc;

	if (!csv.file)
		return fail(err, -errno, "%s", g_strerror(errno));
	rc = read_rows(&csv, columns, insert, err);
	fclose(csv.file);
	return rc;
}
