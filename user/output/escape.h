/* Text from a traced program or a file, made safe for each format. Invalid UTF-8 becomes U+FFFD. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* A quoted string, or null for NULL. It holds no <, > or &, so it can stand in a script element. */
void json_append_string(GString *out, const char *text);
void json_write_string(FILE *out, const char *text);

/* One field, quoted if need be. An apostrophe precedes what a spreadsheet would take for a formula.
 */
void csv_append_field(GString *out, const char *text);
void csv_write_field(FILE *out, const char *text);

/* For HTML and XML, as content or within an attribute's quotes. */
void markup_append_text(GString *out, const char *text);
void markup_write_text(FILE *out, const char *text);
