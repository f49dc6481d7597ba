/*
 * What a command shows is a document: a list of sections, each the rows of one query. The names of
 * a query's columns say how its values read; see column.h. document.h writes it in any format.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "output/call_tree.h"

enum table_format {
	TABLE_TEXT,
	TABLE_CSV,
	TABLE_JSON,
	TABLE_XLSX,
	TABLE_HTML,
	TABLE_PAGE, /* JSON of finished cells, for a page's script */
};

/* How text and HTML are set out, and the columns that each needs. */
enum table_layout {
	LAYOUT_TABLE,	 /* in HTML, `tone` is a row's class */
	LAYOUT_FIELDS,	 /* a line for each column, with its title */
	LAYOUT_LINES,	 /* `text`, and a `tone` of alarm, warning, strong or faint */
	LAYOUT_FINDINGS, /* position, rule, title, cost_ns, summary, advice */
	LAYOUT_HEAT,	 /* HTML: a row for each cell; see table/html.c */
	LAYOUT_FLAME,	 /* HTML: the document's flame graph, with no query */
};

static const char *const table_layout_names[] = { "table", "fields", "lines", "findings",
						  "heat",  "flame",  NULL };

enum table_stacks {
	STACKS_AS_IDS,
	STACKS_BRIEF, /* one line under the row. In CSV and JSON, the frames follow the id */
	STACKS_FULL,  /* a line for each frame */
};

/* Only `sql` is required. */
struct section {
	const char *name;  /* its key in JSON */
	const char *title; /* also its sheet's name */
	const char *note;
	const char *sql;
	unsigned int formats; /* 1 << format for each that has it; 0 for all */
	enum table_layout layout;
	enum table_stacks stacks;
	int64_t rows;	  /* how many text shows; 0 for all */
	bool cut_quietly; /* text does not say that there are more */
	bool is_long; /* it has a row for each event and ends in ORDER BY, so is sorted no further
			 than shown */
	char **booleans; /* the columns that JSON gives as true or false */
	const char
		*parent; /* it is written within each row of that section, and sees its :COLUMN */
};

struct document {
	sqlite3 *db;
	const char *name;
	const GPtrArray *sections;
	const struct section *only;   /* NULL for all */
	const char *operand;	      /* what queries see as :operand */
	const char *title, *subtitle; /* of the HTML page */
	const struct call_node *flame_graph;
	const char *more;  /* how to see the rows that text leaves out */
	int64_t rows;	   /* if not 0, how many of each section in any format; -1 for all */
	int64_t origin_ns; /* instants are shown from here */
	bool estimated;	   /* durations are estimates, unless a column `estimated` decides */
	bool full_stacks;
	bool keeps_empty; /* CSV has the title and the header of a section with no rows */
	bool verbatim;	  /* names and values are as in the database, and none is cut */
};
