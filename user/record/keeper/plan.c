#include "record/keeper/plan.h"

#include <glib.h>

void plan_size_map(struct attach_plan *plan, const char *name, uint32_t entries)
{
	struct plan_extra *extra;

	g_assert(plan->extra_count < MAX_EXTRAS);
	extra = &plan->extras[plan->extra_count++];
	g_strlcpy(extra->name, name, sizeof(extra->name));
	extra->map_entries = entries;
}

void plan_add_program(struct attach_plan *plan, const char *name)
{
	plan_size_map(plan, name, 0);
}

bool plan_has_uprobes(const struct attach_plan *plan)
{
	for (unsigned int i = 0; i < plan->extra_count; i++) {
		if (!plan->extras[i].map_entries)
			return true;
	}
	return false;
}

bool plan_has_program(const struct attach_plan *plan, const char *name)
{
	for (unsigned int i = 0; i < plan->extra_count; i++) {
		if (g_str_equal(plan->extras[i].name, name))
			return true;
	}
	return false;
}
