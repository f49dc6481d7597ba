#include "analyze/statistics.h"

#include <glib.h>
#include <math.h>

struct sample {
	GArray *values; /* of double */
	double fraction;
};

struct moments {
	double count, mean, squares;
};

static void add_to_sample(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **args)
{
	struct sample *sample = sqlite3_aggregate_context(context, sizeof(*sample));
	const double value = sqlite3_value_double(args[0]);

	if (!sample || sqlite3_value_type(args[0]) == SQLITE_NULL)
		return;
	if (!sample->values)
		sample->values = g_array_new(FALSE, FALSE, sizeof(double));
	g_array_append_val(sample->values, value);
	sample->fraction = CLAMP(sqlite3_value_double(args[1]), 0, 1);
}

static int ascending(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static void give_quantile(sqlite3_context *context)
{
	const struct sample *sample = sqlite3_aggregate_context(context, 0);
	g_autoptr(GArray) values = sample ? sample->values : NULL;
	double place, low, high;

	if (!values)
		return;
	g_array_sort(values, ascending);
	place = sample->fraction * (values->len - 1);
	low = g_array_index(values, double, (guint)floor(place));
	high = g_array_index(values, double, (guint)ceil(place));
	sqlite3_result_double(context, low + (high - low) * (place - floor(place)));
}

/* Welford's method, which does not lose a small spread of large values. */
static void add_to_moments(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **args)
{
	struct moments *moments = sqlite3_aggregate_context(context, sizeof(*moments));
	const double value = sqlite3_value_double(args[0]);
	double distance;

	if (!moments || sqlite3_value_type(args[0]) == SQLITE_NULL)
		return;
	distance = value - moments->mean;
	moments->mean += distance / ++moments->count;
	moments->squares += distance * (value - moments->mean);
}

static void give_deviation(sqlite3_context *context)
{
	const struct moments *moments = sqlite3_aggregate_context(context, 0);

	if (moments && moments->count > 1)
		sqlite3_result_double(context, sqrt(moments->squares / (moments->count - 1)));
}

void statistics_add_sql_functions(sqlite3 *db)
{
	const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;

	sqlite3_create_function(db, "quantile", 2, flags, NULL, NULL, add_to_sample, give_quantile);
	sqlite3_create_function(db, "stdev", 1, flags, NULL, NULL, add_to_moments, give_deviation);
}
