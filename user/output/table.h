/* The rows of a query as a terminal table, CSV or JSON. See column.h for what names mean. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum table_format {
	TABLE_TEXT,
	TABLE_CSV,
	TABLE_JSON
};

/* For an option's choices. */
extern const char *const table_format_names[];

/* How text is set out. CSV and JSON are the same for all. */
enum table_layout {
	LAYOUT_TABLE,
	LAYOUT_FIELDS, /* a line for each column, with its title */
	LAYOUT_LINES,  /* the column `text` as a sentence; `tone` may be alarm, warning, strong or
			  faint */
};

enum table_stacks {
	STACKS_AS_IDS,
	STACKS_BRIEF, /* one line under the row. In CSV and JSON, the frames follow the id */
	STACKS_FULL,  /* a line for each frame */
};

/* All zero is a plain text table. */
struct table_style {
	enum table_format format;
	enum table_layout layout;
	enum table_stacks stacks;
	const char *title; /* text and CSV: the line above, printed only if there are rows */
	const char *note;  /* text: a remark beside the title */
	bool spaced;	   /* text and CSV: a blank line first, if there are rows */
	bool verbatim;	   /* text: names and values as they are in the database, and none cut */
	bool estimated;	   /* text: durations are estimates, unless a column `estimated` decides */
	int64_t origin_ns; /* text: instants count from here */
	int64_t max_rows;  /* 0 for all */
	const char *more;  /* text: how to see rows past max_rows; NULL says nothing of them */
};

/*
 * Steps `rows` to the end in constant memory; the caller finalizes it. JSON is an array of objects,
 * with no newline after it. With no rows, text is empty and CSV without a title has its header.
 * Returns the number of rows written, or an error.
 */
int64_t table_write(sqlite3_stmt *rows, const struct table_style *style, FILE *out,
		    struct error *err);

/* The same for one SELECT statement. */
int64_t table_write_sql(sqlite3 *db, const char *sql, const struct table_style *style, FILE *out,
			struct error *err);
