/* Text from a traced program or a file, made safe for each format. Invalid UTF-8 becomes U+FFFD. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* One field, quoted if need be. What a spreadsheet would take for a formula gets a ' before it. */
void csv_append_field(GString *out, const char *text);

/* For HTML and XML, as content or within an attribute's quotes. */
void markup_append_text(GString *out, const char *text);
void markup_write_text(FILE *out, const char *text);
