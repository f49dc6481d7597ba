#include "output/format.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static char *three_digits(double value, const char *unit)
{
	double size = fabs(value);

	return g_strdup_printf("%.*f %s", size < 9.995 ? 2 : size < 99.95 ? 1 : 0, value, unit);
}

char *format_duration(double ns)
{
	static const char *const units[] = { "us", "ms", "s" };
	double value = ns / 1000;
	size_t unit = 0;

	if (ns > -1000 && ns < 1000)
		return (int)ns ? g_strdup_printf("%d ns", (int)ns) : g_strdup("0");
	for (; fabs(value) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
		value /= 1000;
	return fabs(value) >= 7200 ? three_digits(value / 3600, "h")
				   : three_digits(value, units[unit]);
}

char *format_count(int64_t count)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" PRId64, count);
	for (gssize at = (gssize)text->len - 3; at > (count < 0); at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, FALSE);
}

char *format_bytes(double bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double value = bytes / 1024;
	size_t unit = 0;

	if (fabs(value) < 1)
		return g_strdup_printf("%d B", (int)bytes);
	for (; fabs(value) >= 1024 && unit + 1 < G_N_ELEMENTS(units); unit++)
		value /= 1024;
	return three_digits(value, units[unit]);
}

char *format_percent(double percent)
{
	if (percent > 0 && percent < 0.05)
		return g_strdup("<0.1%");
	return g_strdup_printf(percent == 0 || fabs(percent) >= 99.95 ? "%.0f%%" : "%.1f%%",
			       percent);
}

static char *sql_duration(sqlite3_value **args)
{
	return format_duration(sqlite3_value_double(args[0]));
}

static char *sql_count(sqlite3_value **args)
{
	return format_count(sqlite3_value_int64(args[0]));
}

static char *sql_bytes(sqlite3_value **args)
{
	return format_bytes(sqlite3_value_double(args[0]));
}

static char *sql_percent(sqlite3_value **args)
{
	return format_percent(sqlite3_value_double(args[0]));
}

static char *sql_short_name(sqlite3_value **args)
{
	return format_function((const char *)sqlite3_value_text(args[0]), SHORT_NAME_WIDTH);
}

static char *sql_plural(sqlite3_value **args)
{
	g_autofree char *count = sql_count(args);
	const char *noun = (const char *)sqlite3_value_text(args[1]);
	const char *ending =
		g_str_has_suffix(noun, "s") || g_str_has_suffix(noun, "ch") ? "es" : "s";

	return g_strconcat(count, " ", noun, sqlite3_value_int64(args[0]) == 1 ? "" : ending, NULL);
}

static const struct sql_formatter {
	const char *name;
	int arguments;
	char *(*format)(sqlite3_value **args);
} sql_formatters[] = {
	{ "duration_text", 1, sql_duration }, { "count_text", 1, sql_count },
	{ "bytes_text", 1, sql_bytes },	      { "percent_text", 1, sql_percent },
	{ "short_name", 1, sql_short_name },  { "plural", 2, sql_plural },
};

static void call_formatter(sqlite3_context *context, int count, sqlite3_value **args)
{
	const struct sql_formatter *formatter = sqlite3_user_data(context);

	for (int i = 0; i < count; i++)
		if (sqlite3_value_type(args[i]) == SQLITE_NULL)
			return;
	sqlite3_result_text(context, formatter->format(args), -1, g_free);
}

/*
 * at_least(total_ns, sample_ns): a total of samples, less two standard deviations of their count.
 */
static void sql_at_least(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **args)
{
	const double total = sqlite3_value_double(args[0]);

	sqlite3_result_double(context,
			      total - 2 * sqrt(fabs(total * sqlite3_value_double(args[1]))));
}

void format_add_sql_functions(sqlite3 *db)
{
	sqlite3_create_function(db, "at_least", 2,
				SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
				sql_at_least, NULL, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(sql_formatters); i++)
		sqlite3_create_function(db, sql_formatters[i].name, sql_formatters[i].arguments,
					SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS,
					(void *)&sql_formatters[i], call_formatter, NULL, NULL);
}
