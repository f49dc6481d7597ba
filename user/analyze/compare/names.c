#include "analyze/compare/names.h"

/* What differs in every run: an address, a UUID, and the group and turn in a name of HCCL's. */
#define VOLATILE                                                 \
	"(?<=0x)[[:xdigit:]]{6,}"                                \
	"|[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}" \
	"|(?<=[[:alpha:]]__)\\d{3}_\\d+_\\d+(?=$| \\[)"
/* What may be an id or a counter: a hash, or any other number. */
#define NUMBERS "(?<![[:alnum:]])(?=[a-fA-F]*\\d)[[:xdigit:]]{6,}(?![[:alnum:]])|\\d+"

static void sql_replace(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **args)
{
	const char *name = (const char *)sqlite3_value_text(args[0]);
	char *replaced = name ? g_regex_replace_literal(sqlite3_user_data(context), name, -1, 0,
							"*", 0, NULL)
			      : NULL;

	if (replaced)
		sqlite3_result_text(context, replaced, -1, g_free);
	else
		sqlite3_result_value(context, args[0]);
}

static void add_function(sqlite3 *db, const char *name, const char *pattern)
{
	sqlite3_create_function_v2(db, name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
				   g_regex_new(pattern, G_REGEX_RAW, 0, NULL), sql_replace, NULL,
				   NULL, (GDestroyNotify)g_regex_unref);
}

int names_match(sqlite3 *db, struct error *err)
{
	add_function(db, "without_addresses", VOLATILE);
	add_function(db, "without_numbers", NUMBERS);
	return sql_run_file(db, "analyze/compare/names.sql", err);
}
