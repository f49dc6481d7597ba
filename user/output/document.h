/* Writes a document in any format. Each query is stepped to its end in bounded memory. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/json.h"
#include "output/section.h"

/* Of the formats that go to standard output, for an option's choices. */
extern const char *const table_format_names[];

/* Returns the number of rows written, or an error. Not for TABLE_PAGE. */
int64_t document_write(const struct document *document, enum table_format format, FILE *out,
		       struct error *err);

/* The same into a file, which appears whole or not at all. */
int document_save(const struct document *document, enum table_format format, int dir_fd,
		  const char *path, struct error *err);

/* Adds the sections to an open object for TABLE_JSON, or to an open array for TABLE_PAGE. */
int document_add_to_json(const struct document *document, enum table_format format,
			 struct json *json, struct error *err);

/* One query's rows, verbatim, as text, CSV or a JSON array. The caller finalizes `rows`. */
int document_write_rows(sqlite3_stmt *rows, enum table_format format, FILE *out, struct error *err);
