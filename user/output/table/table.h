/* One section's rows on their way to the writer of a format. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "model/sql.h"
#include "output/column.h"
#include "output/section.h"

struct table;

/* Steps the table with table_next(), and writes its rows. */
typedef void table_writer(struct table *table);

table_writer table_write_csv, table_write_html, table_write_json, table_write_page,
	table_write_sheet, table_write_text;

/* Where all of a document's tables go. */
struct table_output {
	const struct document *document;
	enum table_format format;
	table_writer *write;
	FILE *out;
	struct json *json;
	struct workbook *workbook;
	bool has_table; /* one has been written */
	int64_t rows;
	size_t page_bytes; /* about how much a page's tables have taken */
	int rc;		   /* the first failure, which ends the writing */
	struct error *err;
};

struct table {
	struct table_output *output;
	const struct document *document;
	const struct section *section;
	const struct table *parent; /* may be NULL */
	FILE *out;
	sqlite3_stmt *rows;
	int columns;
	enum column_kind *kinds;
	sqlite3_value **row;
	int64_t max_rows; /* 0 for all */
	int64_t count;	  /* rows read so far */
	bool ended;
	bool is_cut; /* it ended at max_rows, with more to come */
};

/* Writes the sections that lie within `row` of `parent`, or with NULL the outermost. */
void table_write_sections(struct table_output *output, const struct table *parent,
			  sqlite3_value *const *row);
void table_write(struct table_output *output, const struct section *section, sqlite3_stmt *rows,
		 const struct table *parent);

/* The table as a JSON object of finished cells, from its current row on. */
void table_write_cells(struct table *table, struct json *json);

/* Moves `row` to the next one that is to be written. */
bool table_next(struct table *table);

/* How many rows max_rows left out. Call it once, at the end. */
int64_t table_count_rest(struct table *table);

/* Writes an empty line, if another table came before. */
void table_separate(const struct table *table);

const char *table_column_name(const struct table *table, int column);

/* Whether it is for people to see as a value, and not just a hint to the writer. */
bool table_shows(const struct table *table, int column);

/* The text in the column of that name; "" if there is none. */
const char *table_text(const struct table *table, sqlite3_value *const *row, const char *name);

/* A value as people read it, with "~" before an estimate. It is not yet escaped. For g_free. */
char *table_cell(const struct table *table, sqlite3_value *const *row, int column);
/* The same for the column of that name, which must be there. */
char *table_named_cell(const struct table *table, sqlite3_value *const *row, const char *name);

bool table_is_number(sqlite3_value *value);
