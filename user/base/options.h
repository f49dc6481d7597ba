/* One row gives an option's parsing, limits, help and completion. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct option_spec;

/* Stores `text` in `field`. The message of a failure need not name the option. */
typedef int option_parser(const struct option_spec *spec, const char *text, void *field,
			  struct error *err);

struct option_spec {
	const char *name; /* without the dashes; NULL ends a table */
	const char
		*alias; /* other spellings with their dashes, between spaces: "-p --host-sys-pid" */
	const char *value; /* the value's name in the help; NULL for a flag. FILE, DIR, PATH and
			      INPUT complete as paths */
	option_parser *parse;
	size_t field; /* offset in the group's structure */
	int64_t min, max;
	const char *const *choices; /* NULL-terminated */
	const char *help;	    /* NULL hides the option */
};

/* A table of options, and where its structure lies in the command's. */
struct option_group {
	const char *title;
	const struct option_spec *options; /* NULL ends a list of groups */
	size_t offset;
};

option_parser parse_flag;	 /* bool */
option_parser parse_on_off;	 /* bool, from "on" or "off" */
option_parser parse_text;	 /* const char *, not empty */
option_parser parse_text_list;	 /* GPtrArray * of const char *, one for each use */
option_parser parse_count;	 /* int64_t from min to max */
option_parser parse_choice;	 /* int: the index in choices */
option_parser parse_choice_set;	 /* unsigned: a bit for each index, from a comma list */
option_parser parse_seconds;	 /* int64_t nanoseconds from min to max; a unit may follow */
option_parser parse_nanoseconds; /* the same, where a bare number is nanoseconds */

/* Reads "1.5ms" and the like; a bare number counts in bare_unit_ns. */
int duration_from_text(const char *text, int64_t bare_unit_ns, int64_t *ns, struct error *err);

/* An option's spellings with their dashes, short ones first. Free with g_strfreev(). */
char **option_spellings(const struct option_spec *spec);

enum {
	OPTIONS_HELP = 1
};

/*
 * Fills config from the NULL-terminated args, which on return hold only the operands. With
 * stop_at_operand, all from the first operand on is left alone. Returns 0, OPTIONS_HELP or an
 * error.
 */
int options_parse(const struct option_group *groups, bool stop_at_operand, char **args,
		  void *config, struct error *err);
