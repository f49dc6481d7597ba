#include "record/stacks/address_space.h"

#include "record/stacks/symbols/ranges.h"

static void clear_mapping(void *mapping)
{
	module_unref(((struct mapping *)mapping)->module);
}

GArray *address_space_new(void)
{
	GArray *space = g_array_new(false, false, sizeof(struct mapping));

	g_array_set_clear_func(space, clear_mapping);
	return space;
}

static bool is_same_code(const struct mapping *a, const struct mapping *b)
{
	return a->module == b->module && a->bias == b->bias;
}

/*
 * Whether the kernel can see the change by itself: every library that was mapped here had its build
 * ID at the address where the new one has it.
 */
static bool guard_detects_change(const struct mapping *old, const struct mapping *added)
{
	const struct module *a = old->module, *b = added->module;

	return (!old->replaced_after || old->has_guard) && a->build_id && b->build_id && a->guard &&
	       b->guard && old->bias + a->guard_address == added->bias + b->guard_address;
}

/* Takes a range out of the mapping at that index. Returns how many pieces of it are left. */
static size_t cut_out(GArray *space, size_t index, struct address_range hole)
{
	struct mapping whole = g_array_index(space, struct mapping, index);
	const struct address_range sides[] = { { whole.range.start, hole.start },
					       { hole.end, whole.range.end } };
	size_t left = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(sides); i++) {
		if (sides[i].start < sides[i].end) {
			whole.range = sides[i];
			module_ref(whole.module);
			left++;
			g_array_insert_val(space, index + left, whole);
		}
	}
	g_array_remove_index(space, index);
	return left;
}

bool address_space_add(GArray *space, struct mapping added, uint64_t generation)
{
	const struct mapping *holder = ranges_find(space, added.range.start);
	size_t index = ranges_count_up_to(space, added.range.start ? added.range.start - 1 : 0);

	if (holder && is_same_code(holder, &added) && added.range.end <= holder->range.end) {
		module_unref(added.module);
		return false;
	}
	added.has_guard = true;
	for (index -= index > 0; index < space->len;) {
		const struct mapping *old = &g_array_index(space, struct mapping, index);

		if (old->range.start > added.range.end)
			break;
		if (is_same_code(old, &added) && old->range.end >= added.range.start) {
			added.range.start = MIN(added.range.start, old->range.start);
			added.range.end = MAX(added.range.end, old->range.end);
			added.has_guard &= !old->replaced_after || old->has_guard;
			added.replaced_after = MAX(added.replaced_after, old->replaced_after);
			g_array_remove_index(space, index);
		} else if (old->range.end > added.range.start &&
			   old->range.start < added.range.end) {
			added.has_guard &= guard_detects_change(old, &added);
			added.replaced_after = generation;
			index += cut_out(space, index, added.range);
		} else {
			index++;
		}
	}
	g_array_insert_val(space, ranges_count_up_to(space, added.range.start), added);
	return true;
}

GArray *address_space_ranges(GArray *space)
{
	GArray *ranges = g_array_sized_new(false, false, sizeof(struct unwind_range), space->len);

	for (size_t i = 0; i < space->len; i++) {
		const struct mapping *mapping = &g_array_index(space, struct mapping, i);
		const struct module *module = mapping->module;
		struct unwind_range range = {
			.start = mapping->range.start,
			.end = mapping->range.end,
			.origin = mapping->bias + module->extent.start,
			.guard_address = module->guard ? mapping->bias + module->guard_address : 0,
			.guard = module->guard,
			.first_chunk = module->first_chunk,
		};

		/* Beyond its own chunks lie another module's. */
		if (module->first_chunk >= CHUNK_FIRST_REAL) {
			range.start = MAX(range.start, range.origin);
			range.end = MIN(range.end, mapping->bias + module->extent.end);
		}
		if (range.start < range.end)
			g_array_append_val(ranges, range);
	}
	return ranges;
}

struct interpreter address_space_interpreter(GArray *space)
{
	for (size_t i = 0; i < space->len; i++) {
		const struct mapping *mapping = &g_array_index(space, struct mapping, i);

		if (mapping->module->interpreter) {
			struct interpreter interpreter = *mapping->module->interpreter;

			interpreter.globals.start += mapping->bias;
			interpreter.evaluator[0].start += mapping->bias;
			interpreter.evaluator[1].start += mapping->bias;
			return interpreter;
		}
	}
	return (struct interpreter){ 0 };
}
