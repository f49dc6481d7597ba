#include <criterion/criterion.h>
#include <glib.h>

#include "base/clock.h"
#include "base/options.h"

struct config {
	bool flag;
	const char *path;
	int64_t count, period_ns;
	unsigned kinds;
};

static const struct option_spec specs[] = {
	{ .name = "flag",
	  .alias = "-f",
	  .parse = parse_flag,
	  .field = offsetof(struct config, flag) },
	{ .name = "base_path",
	  .alias = "-bp",
	  .value = "DIR",
	  .parse = parse_text,
	  .field = offsetof(struct config, path) },
	{ .name = "count",
	  .alias = "-n",
	  .value = "N",
	  .parse = parse_count,
	  .min = 1,
	  .max = 9,
	  .field = offsetof(struct config, count) },
	{ .name = "period",
	  .value = "S",
	  .parse = parse_seconds,
	  .min = NS_PER_MS,
	  .field = offsetof(struct config, period_ns) },
	{ .name = "kinds",
	  .value = "LIST",
	  .parse = parse_choice_set,
	  .choices = (const char *const[]){ "cpu", "mem", "disk", NULL },
	  .field = offsetof(struct config, kinds) },
	{ 0 },
};

static struct config config;
static struct error err;
static char operands[256];

static int parse(const char *line, bool stop_at_operand)
{
	static const struct option_group groups[] = { { "", specs, 0 }, { 0 } };
	g_auto(GStrv) words = g_strsplit(line, " ", -1);
	g_autofree char *rest = NULL;
	char *args[16] = { 0 };
	int rc;

	for (size_t i = 0; words[i]; i++)
		args[i] = (char *)g_intern_string(words[i]);
	config = (struct config){ 0 };
	rc = options_parse(groups, stop_at_operand, args, &config, &err);
	rest = g_strjoinv(" ", args);
	g_strlcpy(operands, rest, sizeof(operands));
	return rc;
}

Test(options, a_value_follows_in_any_spelling)
{
	const char *lines[] = { "--base_path a=b", "--base_path=a=b", "--base-path a=b",
				"-bp a=b" };

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		cr_assert_eq(parse(lines[i], false), 0, "%s", err.message);
		cr_expect_str_eq(config.path, "a=b");
	}
	cr_assert_eq(parse("-n3 --period 1.5 --kinds cpu,disk", false), 0);
	cr_expect(config.count == 3 && config.period_ns == 1500 * NS_PER_MS && config.kinds == 5);
}

Test(options, options_end_at_the_app_or_at_two_dashes)
{
	cr_assert_eq(parse("-n 2 app -f --help", true), 0);
	cr_expect(!config.flag);
	cr_expect_str_eq(operands, "app -f --help");
	cr_assert_eq(parse("a -f - -- -n", false), 0);
	cr_expect(config.flag);
	cr_expect_str_eq(operands, "a - -n");
	cr_expect_eq(parse("a --help", false), OPTIONS_HELP);
}

Test(options, a_mistake_gets_its_remedy)
{
	const char *cases[][2] = {
		{ "--cuont=1", "did you mean --count?" },
		{ "-period 1", "did you mean --period?" },
		{ "--count", "needs a value" },
		{ "--count 10", "from 1 to 9" },
		{ "--count 1x", "from 1 to 9" },
		{ "--flag=1", "takes no value" },
		{ "--base_path=", "empty" },
		{ "--kinds cpu,dsk", "did you mean disk?" },
		{ "--period 10us", "at least 1ms" },
		{ "--period -1", "not a time" },
		{ "--period 1.2.3", "not a time" },
		{ "--period nan", "not a time" },
		{ "--period 99999999999h", "too long" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		cr_expect_lt(parse(cases[i][0], false), 0, "%s", cases[i][0]);
		cr_expect(strstr(err.message, cases[i][1]), "%s: %s", cases[i][0], err.message);
	}
}
