/* A self-contained HTML page of headings and tables, with no script. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

void document_begin(FILE *out, const char *title, const char *subtitle);
void document_end(FILE *out);

/* <tag class="css_class">text</tag>, escaped. The class may be NULL. */
void document_element(FILE *out, const char *tag, const char *css_class, const char *text);

/*
 * The rows of a query, at most max_rows and a count of the rest; nothing if there are none. With a
 * title it is a card of its own. A last column called `tone` gives its row's class.
 */
int document_table(FILE *out, sqlite3 *db, const char *title, const char *sql, int64_t max_rows,
		   struct error *err);
