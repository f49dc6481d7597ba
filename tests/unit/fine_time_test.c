#include <criterion/criterion.h>
#include <string.h>

#include "model/import/fine_time.h"

static struct fine_time parsed(const char *text)
{
	struct fine_time time;

	cr_assert(fine_time_parse(text, strlen(text), &time), "%s", text);
	return time;
}

Test(fine_time, rounds_exact_decimals_with_halves_upwards)
{
	static const struct {
		const char *text;
		int64_t ns;
	} cases[] = {
		{ "1704161511420306.491", 1704161511420306491 },
		{ "1.704161511420306491E+15", 1704161511420306491 },
		{ "0.0005", 1 },
		{ "0.00049999999999999999", 0 },
		{ "-0.0005", 0 },
		{ "-0.0006", -1 },
		{ "-2", -2000 },
		{ "25e-4", 3 },
		{ "1e-99999999999999999999", 0 },
		{ "0e99", 0 },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		cr_expect_eq(fine_time_round(parsed(cases[i].text)), cases[i].ns, "%s",
			     cases[i].text);
}

Test(fine_time, subtracts_before_it_rounds)
{
	cr_expect_eq(fine_time_between(parsed("0.0004"), parsed("0.0006")), 0);
	cr_expect_eq(fine_time_between(parsed("0.0009"), parsed("0.0014")), 1);
}

Test(fine_time, refuses_what_is_no_time)
{
	static const char *const texts[] = { "",      ".",   "-",    "1e",   "1,5",
					     "1.2.3", "NaN", "4e15", "1e999" };
	struct fine_time time;

	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++)
		cr_expect_not(fine_time_parse(texts[i], strlen(texts[i]), &time), "%s", texts[i]);
}
