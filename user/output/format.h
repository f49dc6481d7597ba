/* Figures and names as people read them. The caller frees each result. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

char *format_duration(int64_t ns); /* three digits and a unit: "1.25 s", "340 us" */
char *format_count(int64_t count); /* "1,234,567" */
char *format_bytes(int64_t bytes); /* "1.50 MiB" */
char *format_percent(double percent);

/*
 * A function's name in at most `width` columns, safe on a terminal. It gives up parameters, then
 * template arguments, then outer namespaces, and only as far as it must.
 */
char *format_function(const char *name, int width);

/* Printable text in at most `width` columns. What is cut is its end, or a path's middle. */
char *format_fitted(const char *printable, int width);

/* The same for any text, which is made printable first. NULL gives "". */
char *format_printable(const char *text, int width);

/* The columns that printable text takes on a terminal. */
int format_width(const char *printable);

/*
 * Gives SQL duration_text(ns), count_text(n), bytes_text(n), percent_text(pct), plural(n, noun)
 * and short_name(function), for queries that write sentences. Each yields NULL for NULL.
 */
void format_add_sql_functions(sqlite3 *db);
