#include "cli/collect_values.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "record/core/config.h"
#include "record/keeper/perf_events.h"

#define KB ((int64_t)1024)
#define MB (KB * KB)

const char *const call_class_names[] = { "sleep", "wait", "pthread", "io", "syscall", NULL };

int parse_pids(const struct option_spec *spec G_GNUC_UNUSED, const char *text, void *field,
	       struct error *err)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	GArray **pids = field;

	if (!*pids)
		*pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	if (!*words)
		return fail(err, -EINVAL, "the list is empty; give a process's number");
	for (char **word = words; *word; word++) {
		guint64 number;
		pid_t pid;

		if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 1, INT32_MAX, &number, NULL))
			return fail(err, -EINVAL,
				    "'%s' is not a process's number; give one, or use --name",
				    *word);
		if ((*pids)->len == MAX_TARGET_PIDS)
			return fail(err, -E2BIG,
				    "more than %d processes; use --cgroup, --name or -a",
				    MAX_TARGET_PIDS);
		pid = (pid_t)number;
		g_array_append_val(*pids, pid);
	}
	return 0;
}

int parse_environment(const struct option_spec *spec G_GNUC_UNUSED, const char *text, void *field,
		      struct error *err)
{
	g_auto(GStrv) entries = g_strsplit(text, ";", -1);
	GPtrArray *environment = *(GPtrArray **)field;

	for (char **entry = entries; *entry; entry++) {
		const char *setting = g_strchug(*entry);

		if (!*setting)
			continue;
		if (*setting == '=' || !strchr(setting, '='))
			return fail(err, -EINVAL, "'%s' sets no variable; write \"K=V;K2=V2\"",
				    setting);
		g_ptr_array_add(environment, g_strdup(setting));
	}
	return 0;
}

static int parse_threshold(char *entry, int64_t *threshold_ns, struct error *err)
{
	char *colon = strchr(entry, ':');

	if (!colon)
		return fail(err, -EINVAL,
			    "'%s' names no class; write CLASS:TIME, as in pthread:100us", entry);
	*colon = '\0';
	for (int i = 0; i < CALL_CLASSES; i++) {
		if (strcmp(entry, call_class_names[i]) == 0)
			return duration_from_text(colon + 1, 1, &threshold_ns[i], err);
	}
	return fail(err, -EINVAL, "there is no class '%s'; use sleep, wait, pthread, io or syscall",
		    entry);
}

int parse_thresholds(const struct option_spec *spec G_GNUC_UNUSED, const char *text, void *field,
		     struct error *err)
{
	g_auto(GStrv) entries = g_strsplit(text, ",", -1);
	int rc = *entries
			 ? 0
			 : fail(err, -EINVAL, "it is empty; write CLASS:TIME, as in pthread:100us");

	for (char **entry = entries; *entry && !rc; entry++)
		rc = parse_threshold(g_strstrip(*entry), field, err);
	return rc;
}

int parse_sampled_event(const struct option_spec *spec G_GNUC_UNUSED, const char *text, void *field,
			struct error *err)
{
	GArray **events = field;
	struct sampled_event event;
	int rc = sampled_event_parse(text, &event, err);

	if (rc)
		return rc;
	if (!*events)
		*events = g_array_new(FALSE, FALSE, sizeof(event));
	if ((*events)->len == MAX_SAMPLED_EVENTS - 1)
		return fail(err, -E2BIG, "more than %d events; sample the rest in another run",
			    MAX_SAMPLED_EVENTS - 1);
	g_array_append_val(*events, event);
	return 0;
}

int parse_milliseconds(const struct option_spec *spec, const char *text, void *field,
		       struct error *err)
{
	int64_t *ns = field;
	int rc = duration_from_text(text, NS_PER_MS, ns, err);

	if (!rc && (*ns < spec->min || *ns > spec->max))
		return fail(err, -ERANGE, "%s is out of range; give %g to %g milliseconds", text,
			    (double)spec->min / NS_PER_MS, (double)spec->max / NS_PER_MS);
	return rc;
}

/* Returns the unit, or 0 if the text is not a whole number with KB or MB after it. */
static int64_t split_size(const char *text, guint64 *number)
{
	size_t digits = strspn(text, "0123456789");
	g_autofree char *head = g_strndup(text, digits);

	if (!g_ascii_string_to_unsigned(head, 10, 0, UINT32_MAX, number, NULL))
		return 0;
	if (g_ascii_strcasecmp(text + digits, "KB") == 0)
		return KB;
	return g_ascii_strcasecmp(text + digits, "MB") == 0 ? MB : 0;
}

int parse_megabytes(const struct option_spec *spec, const char *text, void *field,
		    struct error *err)
{
	guint64 number = 0;

	if (split_size(text, &number) != MB || (int64_t)number < spec->min ||
	    (int64_t)number > spec->max)
		return fail(err, -ERANGE,
			    "'%s' is out of range; give %" PRId64 "MB to %" PRId64 "MB", text,
			    spec->min, spec->max);
	*(int64_t *)field = (int64_t)number * MB;
	return 0;
}

int parse_size(const struct option_spec *spec, const char *text, void *field, struct error *err)
{
	guint64 number = 0;
	int64_t unit = split_size(text, &number);
	int64_t bytes = unit * (int64_t)number;

	if (bytes < spec->min || bytes > spec->max)
		return fail(err, -ERANGE,
			    "'%s' is out of range; give %" PRId64 "KB to %" PRId64 "MB", text,
			    spec->min / KB, spec->max / MB);
	*(int64_t *)field = bytes;
	return 0;
}

int parse_realtime_signal(const struct option_spec *spec, const char *text, void *field,
			  struct error *err)
{
	struct option_spec bounded = *spec;

	bounded.min = SIGRTMIN;
	bounded.max = SIGRTMAX;
	return parse_count(&bounded, text, field, err);
}

int parse_device_option(const struct option_spec *spec, const char *text G_GNUC_UNUSED, void *field,
			struct error *err G_GNUC_UNUSED)
{
	GString **given = field;

	if (!*given)
		*given = g_string_new(NULL);
	g_string_append_printf(*given, "%s--%s", (*given)->len ? ", " : "", spec->name);
	return 0;
}
