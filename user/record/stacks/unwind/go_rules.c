#include "record/stacks/unwind/go_rules.h"

#include <string.h>

/*
 * asmcgocall leaves the goroutine, and its depth in that one's stack, on the system stack. These
 * are the instructions that store the depth, and that switch back.
 */
#if UNWIND_ARM64
#define STORES_DEPTH "\xe4\x07\x00\xf9"	 /* str x4, [sp, #8] */
#define SWITCHES_BACK "\xbf\x00\x00\x91" /* mov sp, x5 */
#define GOROUTINE_FROM_DEPTH (-8)
#else
#define STORES_DEPTH "\x48\x29\xd7\x48\x89" /* sub %rdx, %rdi; mov %rdi, N(%rsp) */
#define SWITCHES_BACK "\x48\x89\xf4"	    /* mov %rsi, %rsp */
#define GOROUTINE_FROM_DEPTH 8
#endif

/* What mcall pushes on the system stack, and where arm64's crosscall2 keeps its frame record. */
#define MCALL_PUSHES (UNWIND_ARM64 ? 16 : 8)
#define CROSSCALL_RECORD 176

static int32_t largest_frame(const struct go_table *table, const struct go_function *function)
{
	int64_t largest = 0;

	for (struct go_values sizes = go_values_begin(table, function, function->frame_sizes);
	     go_values_next(&sizes);)
		largest = MAX(largest, sizes.value);
	return (int32_t)largest;
}

/* The caller's place and frame pointer, by the CFA. */
static struct unwind_rule rule_for_size(int32_t size)
{
	struct unwind_rule rule = rule_frameless(size);

	if (size && UNWIND_ARM64) {
		rule.pc = value_load(UNWIND_CFA, -size);
		rule.fp = value_load(UNWIND_CFA, -size - 8);
	} else if (size) {
		rule.fp = value_load(UNWIND_CFA, -16);
	}
	return rule;
}

/*
 * After a switch, the frame pointer still leads to the stack that was left. In a function with no
 * frame it is the caller's, so that caller, which is the runtime's too, is passed over.
 */
static struct unwind_rule rule_by_frame_pointer(int32_t size)
{
	struct unwind_rule rule = rule_for_size(UNWIND_ARM64 ? size : 8);

	rule.cfa = value_sum(UNWIND_FP, UNWIND_ARM64 ? 8 + size : 16);
	return rule;
}

/*
 * The scheduler starts afresh on the system stack, just below mstart0, whose return address it
 * overwrites. Within a call from C it starts elsewhere, hence the check.
 */
static struct unwind_rule rule_for_scheduler(const struct go_table *table, uint64_t address)
{
	struct go_function first, second;
	struct unwind_rule rule;

	if (!go_table_find(table, "runtime.mstart", &first) ||
	    !go_table_find(table, "runtime.mstart0", &second))
		return (struct unwind_rule){ .kind = RULE_NONE };
	rule = rule_for_size(largest_frame(table, &second));
	rule.kind = RULE_CHECKED;
	rule.cfa.offset += MCALL_PUSHES;
	rule.aux =
		(struct unwind_value){ .offset = (int32_t)(first.range.start - address),
				       .addend = (int16_t)(first.range.end - first.range.start) };
	return rule;
}

/* A callback may move the goroutine's stack, after which C's saved frame pointers are stale. */
static bool rule_for_call_of_c(const struct elf_file *file, const struct go_function *function,
			       uint64_t address, int32_t size, struct unwind_rule *rule,
			       uint64_t *end)
{
	size_t bytes;
	const uint8_t *code = elf_file_at(file, function->range.start, &bytes), *store, *back;
	struct address_range call;
	int32_t depth_at = 8;

	bytes = MIN(bytes, function->range.end - function->range.start);
	store = code ? memmem(code, bytes, STORES_DEPTH, sizeof(STORES_DEPTH) - 1) : NULL;
	back = store ? memmem(store, bytes - (size_t)(store - code), SWITCHES_BACK,
			      sizeof(SWITCHES_BACK) - 1)
		     : NULL;
	if (!back || back - store < 8)
		return false;
	if (!UNWIND_ARM64)
		depth_at = store[5] & 0x40 ? store[7] : 0;
	call.start = function->range.start + (uint64_t)(store - code) + (UNWIND_ARM64 ? 4 : 8);
	call.end = function->range.start + (uint64_t)(back - code);
	if (address < call.end)
		*end = MIN(*end, address < call.start ? call.start : call.end);
	if (!range_has(&call, address))
		return false;
	*rule = rule_for_size(size);
	rule->kind = RULE_GOROUTINE;
	rule->cfa = value_load(UNWIND_SP, depth_at);
	rule->cfa.addend = (int16_t) - (size + (UNWIND_ARM64 ? 0 : 8));
	rule->aux = value_load(UNWIND_SP, depth_at + GOROUTINE_FROM_DEPTH);
	return true;
}

static struct unwind_rule rule_for_switch(const struct go_table *table, const struct elf_file *file,
					  const struct go_function *function, uint64_t address,
					  int32_t size, uint64_t *end)
{
	struct unwind_rule rule;

	if (!strcmp(function->name, "runtime.mcall")) {
		/* The check is relative to the address that a call returns to. */
		*end = MIN(*end, address + 1);
		return rule_for_scheduler(table, address + 1);
	}
	/* The goroutine's stack is being moved. */
	if (!strcmp(function->name, "runtime.morestack"))
		return (struct unwind_rule){ .kind = RULE_NONE };
	if (!strcmp(function->name, "runtime.asmcgocall") &&
	    rule_for_call_of_c(file, function, address, size, &rule, end))
		return rule;
	if (!size && largest_frame(table, function))
		return rule_for_size(0);
	return size || !UNWIND_ARM64 ? rule_by_frame_pointer(size)
				     : (struct unwind_rule){ .kind = RULE_NONE };
}

static struct unwind_rule rule_for_frame(const struct go_function *function, int32_t size)
{
	struct unwind_rule rule = rule_for_size(size);

	/* The signal handler counts as a first frame to the runtime, but has a caller. */
	if (function->is_first_frame && strcmp(function->name, "runtime.sigtramp") != 0)
		return rule_end();
	if (size && UNWIND_ARM64 && !strcmp(function->name, "crosscall2")) {
		rule.fp = value_load(UNWIND_SP, CROSSCALL_RECORD);
		rule.pc = value_load(UNWIND_SP, CROSSCALL_RECORD + 8);
	}
	/* The runtime makes it look as if the interrupted instruction had called this. */
	if (!strcmp(function->name, "runtime.asyncPreempt") && !UNWIND_ARM64)
		rule.kind = RULE_SIGNAL;
	return rule;
}

struct unwind_rule go_rule_at(const struct go_table *table, const struct elf_file *file,
			      uint64_t address, uint64_t *end)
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
			if (function.switches_stacks && !function.is_first_frame)
				return rule_for_switch(table, file, &function, address,
						       (int32_t)sizes.value, end);
			return rule_for_frame(&function, (int32_t)sizes.value);
		}
	}
	return (struct unwind_rule){ .kind = RULE_NONE };
}
