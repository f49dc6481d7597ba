/* The parsers of option values. */
#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/text.h"

int parse_flag(G_GNUC_UNUSED const struct option_spec *spec, G_GNUC_UNUSED const char *text,
	       void *field, G_GNUC_UNUSED struct error *err)
{
	*(bool *)field = true;
	return 0;
}

int parse_on_off(G_GNUC_UNUSED const struct option_spec *spec, const char *text, void *field,
		 struct error *err)
{
	if (strcmp(text, "on") != 0 && strcmp(text, "off") != 0)
		return fail(err, -EINVAL, "'%s' is not a choice; use on or off", text);
	*(bool *)field = !strcmp(text, "on");
	return 0;
}

int parse_text(const struct option_spec *spec, const char *text, void *field, struct error *err)
{
	if (!*text)
		return fail(err, -EINVAL, "the value is empty; give %s", spec->value);
	*(const char **)field = text;
	return 0;
}

int parse_text_list(const struct option_spec *spec, const char *text, void *field,
		    struct error *err)
{
	GPtrArray **list = field;
	const char *item;
	int rc = parse_text(spec, text, &item, err);

	if (rc < 0)
		return rc;
	if (!*list)
		*list = g_ptr_array_new();
	g_ptr_array_add(*list, (void *)item);
	return 0;
}

/* A row that gives no upper limit has none. */
static int64_t upper_limit(const struct option_spec *spec)
{
	return spec->max ? spec->max : INT64_MAX;
}

int parse_count(const struct option_spec *spec, const char *text, void *field, struct error *err)
{
	gint64 count;

	if (g_ascii_string_to_signed(text, 10, spec->min, upper_limit(spec), &count, NULL)) {
		*(int64_t *)field = count;
		return 0;
	}
	if (upper_limit(spec) == INT64_MAX)
		return fail(err, -EINVAL, "'%s' is not allowed; give a whole number from %" PRId64,
			    text, spec->min);
	return fail(err, -EINVAL,
		    "'%s' is not allowed; give a whole number from %" PRId64 " to %" PRId64, text,
		    spec->min, spec->max);
}

static int find_choice(const char *const *choices, const char *text, struct error *err)
{
	g_autofree char *all = g_strjoinv(", ", (char **)choices);
	const char *nearest;
	int count;

	for (count = 0; choices[count]; count++)
		if (!strcmp(choices[count], text))
			return count;
	nearest = text_nearest(text, choices, count);
	if (nearest)
		return fail(err, -EINVAL,
			    "'%s' is not a choice; did you mean %s? The choices are %s", text,
			    nearest, all);
	return fail(err, -EINVAL, "'%s' is not a choice; use one of %s", text, all);
}

int parse_choice(const struct option_spec *spec, const char *text, void *field, struct error *err)
{
	int index = find_choice(spec->choices, text, err);

	if (index < 0)
		return index;
	*(int *)field = index;
	return 0;
}

int parse_choice_set(const struct option_spec *spec, const char *text, void *field,
		     struct error *err)
{
	g_auto(GStrv) items = g_strsplit(text, ",", -1);

	if (!*items)
		return find_choice(spec->choices, text, err);
	for (char **item = items; *item; item++) {
		int index = find_choice(spec->choices, g_strstrip(*item), err);

		if (index < 0)
			return index;
		*(unsigned *)field |= 1U << index;
	}
	return 0;
}

static int64_t unit_ns(const char *name)
{
	static const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "µs", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
		if (!strcmp(units[i].name, name))
			return units[i].ns;
	return 0;
}

int duration_from_text(const char *text, int64_t bare_unit_ns, int64_t *ns, struct error *err)
{
	size_t digits = strspn(text, "0123456789.");
	g_autofree char *number = g_strndup(text, digits);
	const char *suffix = text + digits + (text[digits] == ' ');
	int64_t unit = *suffix ? unit_ns(suffix) : bare_unit_ns;
	char *end;
	/* Wider than a double, which cannot hold an instant since the epoch to the nanosecond. */
	long double value = strtold(number, &end) * (long double)unit;

	if (end == number || *end || !unit)
		return fail(err, -EINVAL,
			    "'%s' is not a time; give a number, with ns, us, ms, s, m or h", text);
	if (value >= (long double)INT64_MAX)
		return fail(err, -ERANGE, "'%s' is too long a time; give a shorter one", text);
	*ns = llroundl(value);
	return 0;
}

static char *limit_text(int64_t ns)
{
	if (ns >= NS_PER_S)
		return g_strdup_printf("%.10gs", (double)ns / NS_PER_S);
	if (ns >= 100 * NS_PER_US)
		return g_strdup_printf("%gms", (double)ns / NS_PER_MS);
	return g_strdup_printf("%" PRId64 "ns", ns);
}

static int parse_duration(const struct option_spec *spec, const char *text, int64_t bare_unit_ns,
			  int64_t *field, struct error *err)
{
	g_autofree char *limit = NULL;
	int64_t ns;
	int rc = duration_from_text(text, bare_unit_ns, &ns, err);

	if (rc < 0)
		return rc;
	if (ns < spec->min) {
		limit = limit_text(spec->min);
		return fail(err, -ERANGE, "'%s' is too short; give at least %s", text, limit);
	}
	if (ns > upper_limit(spec)) {
		limit = limit_text(spec->max);
		return fail(err, -ERANGE, "'%s' is too long; give at most %s", text, limit);
	}
	*field = ns;
	return 0;
}

int parse_seconds(const struct option_spec *spec, const char *text, void *field, struct error *err)
{
	return parse_duration(spec, text, NS_PER_S, field, err);
}

int parse_nanoseconds(const struct option_spec *spec, const char *text, void *field,
		      struct error *err)
{
	return parse_duration(spec, text, 1, field, err);
}
