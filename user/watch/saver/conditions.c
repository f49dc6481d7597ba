#include "watch/saver/conditions.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#include "base/clock.h"

#define LONGEST_NS (3600 * NS_PER_S)

static const struct form {
	const char *name, *example;
	int64_t shortest_ns; /* 0 if it takes no time */
} forms[CONDITION_KINDS] = {
	/* The model finds no shorter stall, and shorter waits are only sampled. */
	[CONDITION_STALL] = { "stall", "stall:200ms", 20 * NS_PER_MS },
	[CONDITION_LOCK] = { "lock", "lock:100ms", NS_PER_MS },
	[CONDITION_QUEUE] = { "queue", "queue:50ms", NS_PER_MS },
	[CONDITION_RANGE] = { "range", "range:request:1s", 1 },
	[CONDITION_DEADLOCK] = { "deadlock", "deadlock", 0 },
	[CONDITION_SIGNAL] = { "signal", "signal", 0 },
};

static void clear_condition(void *condition)
{
	g_free(((struct condition *)condition)->range);
}

/* `rest` is what follows the kind. A range's name may hold colons itself. */
static int read_operands(const char *rest, struct condition *condition, struct error *err)
{
	const struct form *form = &forms[condition->kind];
	const char *colon = strrchr(rest, ':');
	const bool is_range = condition->kind == CONDITION_RANGE;

	if (!form->shortest_ns)
		return *rest ? fail(err, -EINVAL, "%s takes no value; write %s", form->name,
				    form->example)
			     : 0;
	/* A bare number could be meant as seconds or as milliseconds. */
	if (!colon || (is_range ? colon < rest + 2 : colon != rest) ||
	    duration_from_text(colon + 1, 0, &condition->time_ns, err))
		return fail(err, -EINVAL, "'%s' needs %sa time with its unit; write it as in %s",
			    condition->text, is_range ? "a range's name and " : "", form->example);
	if (condition->time_ns < form->shortest_ns || condition->time_ns > LONGEST_NS)
		return fail(err, -ERANGE,
			    "the time of '%s' is out of range; give %gms to 1h, as in %s",
			    condition->text, (double)form->shortest_ns / NS_PER_MS, form->example);
	if (is_range)
		condition->range = g_strndup(rest + 1, colon - rest - 1);
	return 0;
}

int parse_condition(const struct option_spec *spec G_GNUC_UNUSED, const char *text, void *field,
		    struct error *err)
{
	const size_t length = strcspn(text, ":");
	struct condition condition = { .text = text };
	GArray **conditions = field;
	int rc;

	while (condition.kind < CONDITION_KINDS &&
	       (strlen(forms[condition.kind].name) != length ||
		strncmp(text, forms[condition.kind].name, length) != 0))
		condition.kind++;
	if (condition.kind == CONDITION_KINDS)
		return fail(err, -EINVAL,
			    "'%s' is not a condition; use stall:TIME, lock:TIME, queue:TIME, "
			    "range:NAME:TIME, deadlock or signal, as in stall:200ms",
			    text);
	rc = read_operands(text + length, &condition, err);
	if (rc)
		return rc;
	if (!*conditions) {
		*conditions = g_array_new(false, false, sizeof(condition));
		g_array_set_clear_func(*conditions, clear_condition);
	}
	g_array_append_val(*conditions, condition);
	return 0;
}
