#include "cli/narrowing_values.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "model/model.h"

/* Within these, an instant can be told from a time since the start, and fits its integer. */
#define FIRST_YEAR 1974
#define LAST_YEAR 2200

int parse_pid_list(const struct option_spec *spec G_GNUC_UNUSED, const char *text, void *field,
		   struct error *err)
{
	/* Blanks and newlines too, as pidof and pgrep print them. */
	g_auto(GStrv) words = g_strsplit_set(text, ", \n", -1);
	g_autoptr(GString) list = g_string_new(NULL);

	for (char **word = words; *word; word++) {
		gint64 pid;

		if (!**word)
			continue;
		if (!g_ascii_string_to_signed(*word, 10, 1, INT64_MAX, &pid, NULL))
			return fail(
				err, -EINVAL,
				"'%s' is not allowed; give a whole number from 1, or several as in "
				"12,34, or use --process",
				*word);
		g_string_append_printf(list, "%s%" PRId64, list->len ? "," : "", pid);
	}
	if (!list->len)
		return fail(err, -EINVAL, "the list is empty; give a process's number");
	*(const char **)field = g_intern_string(list->str);
	return 0;
}

static bool read_time_of_day(const char *text, struct time_of_day *clock)
{
	g_auto(GStrv) parts = g_strsplit(text, ":", -1);
	int64_t second_ns = 0;

	if (!g_regex_match_simple("^([01]?\\d|2[0-3]):[0-5]\\d(:[0-5]\\d(\\.\\d+)?)?$", text,
				  G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
		return false;
	if (parts[2])
		duration_from_text(parts[2], NS_PER_S, &second_ns, &(struct error){ 0 });
	clock->is_given = true;
	clock->since_midnight_ns =
		(g_ascii_strtoll(parts[0], NULL, 10) * 60 + g_ascii_strtoll(parts[1], NULL, 10)) *
			60 * NS_PER_S +
		second_ns;
	return true;
}

static bool read_date_and_time(const char *text, int64_t *ns)
{
	g_autoptr(GRegex) minutes =
		g_regex_new("^(.*?[T ]\\d\\d:\\d\\d)(?=$|[Z+-])", G_REGEX_RAW, 0, NULL);
	/* GLib wants the seconds. */
	g_autofree char *full = g_regex_replace(minutes, text, -1, 0, "\\1:00", 0, NULL);
	g_autoptr(GTimeZone) local = g_time_zone_new_local();
	g_autoptr(GDateTime) instant = full ? g_date_time_new_from_iso8601(full, local) : NULL;

	if (!instant || g_date_time_get_year(instant) < FIRST_YEAR ||
	    g_date_time_get_year(instant) > LAST_YEAR)
		return false;
	*ns = g_date_time_to_unix(instant) * NS_PER_S +
	      g_date_time_get_microsecond(instant) * NS_PER_US;
	return true;
}

static int read_instant(const char *text, int64_t *ns, struct time_of_day *clock, struct error *err)
{
	const bool is_from_end = *text == '-';
	int rc;

	*ns = 0;
	*clock = (struct time_of_day){ 0 };
	if (read_time_of_day(text, clock) || read_date_and_time(text, ns))
		return 0;
	rc = duration_from_text(text + is_from_end, NS_PER_S, ns, err);
	if (rc == -EINVAL)
		return fail(
			err, rc,
			"'%s' is not a time; give one after the start (2, 250ms), before the end "
			"(-10s), of day (03:12:00), or with a date (2026-12-25T03:12:00)",
			text);
	if (is_from_end)
		*ns = -MAX(*ns, 1);
	return rc;
}

int parse_from(const struct option_spec *spec G_GNUC_UNUSED, const char *text, void *field,
	       struct error *err)
{
	struct model_filter *filter = field;

	return read_instant(text, &filter->from_ns, &filter->from_clock, err);
}

int parse_to(const struct option_spec *spec G_GNUC_UNUSED, const char *text, void *field,
	     struct error *err)
{
	struct model_filter *filter = field;
	int rc = read_instant(text, &filter->to_ns, &filter->to_clock, err);

	if (rc == 0 && !filter->to_ns && !filter->to_clock.is_given)
		return fail(err, -ERANGE, "'%s' is too short; give at least 1ns", text);
	return rc;
}
