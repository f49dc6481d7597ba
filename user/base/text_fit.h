/* Makes names fit a number of columns. The caller frees each result. */
#pragma once

/* What a function's name may take in a sentence or a cell. */
#define SHORT_NAME_WIDTH 48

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
