/* Between table.c and the writer of each format. */
#pragma once

#include "output/column.h"
#include "output/table.h"

struct table {
	sqlite3_stmt *rows;
	const struct table_style *style;
	FILE *out;
	int columns;
	enum column_kind *kinds;
	int64_t count; /* rows read so far */
	int status;    /* of the last step: SQLITE_ROW at the end if rows were left out */
};

/* Moves to the next row that is to be written. */
bool table_next(struct table *table);

void table_write_text(struct table *table);
void table_write_csv(struct table *table);
void table_write_json(struct table *table);
