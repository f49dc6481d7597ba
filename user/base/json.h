/*
 * Writes JSON. A value's `key` is its name in an object, and NULL elsewhere. Strings hold no <, >
 * or &, so the result can stand in a script element. Invalid UTF-8 becomes U+FFFD.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
	JSON_MAX_DEPTH = 8
};

/* Set the first fields, and leave the rest zero. */
struct json {
	FILE *out;     /* NULL keeps it all in `text` */
	bool readable; /* with blanks and indentation */
	GString *text; /* what is not yet written; NULL to have one made */
	bool breaks_line;
	int depth;
	struct json_level {
		char closer;
		bool has_items, has_lines;
	} levels[JSON_MAX_DEPTH];
};

void json_object(struct json *json, const char *key);
void json_array(struct json *json, const char *key);
/* Closes the innermost object or array. */
void json_end(struct json *json);

/* NULL is null. */
void json_string(struct json *json, const char *key, const char *text);
void json_int(struct json *json, const char *key, int64_t number);
/* JSON has no word for what is not finite, so that becomes 0. */
void json_double(struct json *json, const char *key, double number);
/* number / 1000, exactly. */
void json_thousandths(struct json *json, const char *key, int64_t number);
void json_bool(struct json *json, const char *key, bool value);
/* A value that is JSON already. */
void json_literal(struct json *json, const char *key, const char *literal);

/* Puts the next value on a line of its own. */
void json_break_line(struct json *json);

/* Writes the rest to `out`, and frees `text`. What was left open stays so, and will not parse. */
void json_finish(struct json *json);
