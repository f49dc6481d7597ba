#include "record/stacks/unwind/go_rules.h"

#include <string.h>

static struct unwind_rule rule_for_frame(const struct go_function *function, int32_t size)
{
	static const char *const never_return[] = { "runtime.mcall", "runtime.morestack",
						    "runtime.clone", NULL };
	struct unwind_rule rule = rule_frameless(size);

	/* The signal handler counts as a first frame to the runtime, but has a caller. */
	if (function->is_first_frame && strcmp(function->name, "runtime.sigtramp") != 0)
		return rule_end();
	/* After a move to the system stack, only a frame pointer leads back to the goroutine. */
	if (function->switches_stacks && !function->is_first_frame) {
		if (!size || UNWIND_ARM64 || g_strv_contains(never_return, function->name))
			return rule_end();
		rule.cfa = value_sum(UNWIND_FP, 16);
	}
	if (size && UNWIND_ARM64)
		rule.pc = value_load(UNWIND_SP, 0);
	else if (size)
		rule.fp = value_load(UNWIND_CFA, -16);
	/* The runtime makes it look as if the interrupted instruction had called this. */
	if (!strcmp(function->name, "runtime.asyncPreempt") && !UNWIND_ARM64)
		rule.kind = RULE_SIGNAL;
	return rule;
}

struct unwind_rule go_rule_at(const struct go_table *table, uint64_t address, uint64_t *end)
{
	struct address_range extent = go_table_extent(table);
	struct go_function function;
	struct go_values sizes;

	if (address < extent.start)
		*end = MIN(*end, extent.start);
	if (!range_has(&extent, address) || !go_table_function(table, address, &function))
		return (struct unwind_rule){ .kind = RULE_NONE };
	*end = MIN(*end, function.range.end);
	for (sizes = go_values_begin(table, &function, function.frame_sizes);
	     go_values_next(&sizes);) {
		if (range_has(&sizes.range, address)) {
			*end = MIN(*end, sizes.range.end);
			return rule_for_frame(&function, (int32_t)sizes.value);
		}
	}
	return (struct unwind_rule){ .kind = RULE_NONE };
}
