#include "model/sum.h"

#include <glib.h>
#include <stdint.h>

struct sum {
	int64_t count, real_count;
	/* 2^32 * high + low. SQLite does not align this structure for an __int128. */
	int64_t high, low;
	double real;
};

static void add(sqlite3_context *context, sqlite3_value *value, int sign)
{
	struct sum *sum = sqlite3_aggregate_context(context, sizeof(*sum));
	const int type = sqlite3_value_numeric_type(value);

	if (!sum || type == SQLITE_NULL)
		return;
	sum->count += sign;
	if (type == SQLITE_INTEGER) {
		const int64_t number = sqlite3_value_int64(value);

		sum->high += sign * (number >> 32);
		sum->low += sign * (number & UINT32_MAX);
	} else {
		sum->real_count += sign;
		sum->real += sign * sqlite3_value_double(value);
	}
}

static void add_row(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	add(context, args[0], 1);
}

static void remove_row(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	add(context, args[0], -1);
}

static void give_result(sqlite3_context *context)
{
	const struct sum *sum = sqlite3_aggregate_context(context, 0);
	__int128 whole;

	if (!sum || !sum->count)
		return;
	whole = (__int128)sum->high * (1LL << 32) + sum->low;
	if (!sum->real_count && whole == (int64_t)whole)
		sqlite3_result_int64(context, (int64_t)whole);
	else
		sqlite3_result_double(context, (double)whole + sum->real);
}

void sql_add_wide_sum(sqlite3 *db)
{
	sqlite3_create_window_function(db, "sum", 1,
				       SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
				       add_row, give_result, give_result, remove_row, NULL);
}
