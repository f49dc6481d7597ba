/* Figures as people read them. The caller frees each result. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/text_fit.h"

char *format_duration(double ns);  /* three digits and a unit: "1.25 s", "340 us" */
char *format_count(int64_t count); /* "1,234,567" */
char *format_bytes(double bytes);  /* "1.50 MiB" */
char *format_percent(double percent);

/*
 * Gives SQL duration_text(ns), count_text(n), bytes_text(n), percent_text(pct), plural(n, noun)
 * and short_name(function), for queries that write sentences. Each yields NULL for NULL.
 */
void format_add_sql_functions(sqlite3 *db);
