/* Walks native frames by the collector's tables. */
#pragma once

#include "stack_scratch.h"
#include "unwind/step.h"

#define UNWIND_CACHED_RULES 8192
#define UNWIND_NOT_LOADED (-1)

MAP_OF(unwind_images, BPF_MAP_TYPE_LRU_HASH, __u64, struct unwind_image, UNWIND_MAX_IMAGES, 0);
MAP_OF(unwind_ranges, BPF_MAP_TYPE_ARRAY, __u32, struct unwind_range, UNWIND_MAX_RANGES,
       BPF_F_MMAPABLE);
MAP_OF(unwind_chunks, BPF_MAP_TYPE_ARRAY, __u32, __u64, UNWIND_MAX_CHUNKS, BPF_F_MMAPABLE);
MAP_OF(unwind_rows, BPF_MAP_TYPE_ARRAY, __u32, struct unwind_row_pair, UNWIND_MAX_ROWS / 2,
       BPF_F_MMAPABLE);
MAP_OF(unwind_rules, BPF_MAP_TYPE_ARRAY, __u32, struct unwind_rule, UNWIND_MAX_RULES,
       BPF_F_MMAPABLE);
/* A place and its rule's id in one word. Neither number is ever reused, so none goes stale. */
MAP_OF(unwind_cache, BPF_MAP_TYPE_ARRAY, __u32, __u64, UNWIND_CACHED_RULES, 0);

static long unwind_halve_ranges(__u32 round, struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	__u64 middle = (scratch->low + scratch->high) / 2;
	const struct unwind_range *range = STACK_ELEMENT(unwind_ranges, middle);

	if (!range || scratch->low >= scratch->high)
		return 1;
	if (scratch->cursor < range->start) {
		scratch->high = middle;
	} else if (scratch->cursor >= range->end) {
		scratch->low = middle + 1;
	} else {
		scratch->range = *range;
		return 1;
	}
	return 0;
}

static __always_inline bool unwind_in_range(const struct stack_scratch *scratch, __u64 address)
{
	return address - scratch->range.start < scratch->range.end - scratch->range.start;
}

__noinline int unwind_find_range(scratch_handle handle, __u64 address)
{
	struct stack_scratch *scratch = scratch_at(handle);
	struct unwind_memory memory = { .scratch = scratch };

	if (!scratch)
		return false;
	scratch->cursor = address;
	scratch->low = scratch->image.first_range;
	scratch->high = scratch->low + scratch->image.range_count;
	BOUNDED_LOOP(16, 16, unwind_halve_ranges, &memory);
	return unwind_in_range(scratch, address);
}

static __always_inline const struct unwind_row *unwind_row_at(__u64 index)
{
	const struct unwind_row_pair *pair = STACK_ELEMENT(unwind_rows, index / 2);

	return pair ? &pair->rows[index % 2] : NULL;
}

static long unwind_halve_rows(__u32 round, struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	__u64 middle = (scratch->low + scratch->high) / 2;
	const struct unwind_row *row = unwind_row_at(middle);

	if (!row || middle == scratch->low)
		return 1;
	if (row->offset <= scratch->cursor)
		scratch->low = middle;
	else
		scratch->high = middle;
	return 0;
}

/* `place` is a chunk's number and an offset in it. Returns a rule's id. */
__noinline int unwind_search_rows(scratch_handle handle, __u64 place)
{
	struct stack_scratch *scratch = scratch_at(handle);
	const __u64 *slot = STACK_ELEMENT(unwind_chunks, place >> UNWIND_CHUNK_BITS);
	struct unwind_memory memory = { .scratch = scratch };
	const struct unwind_row *row;
	__u64 chunk;

	if (!scratch || !slot)
		return UNWIND_NOT_LOADED;
	chunk = *(const volatile __u64 *)slot;
	if (!chunk)
		return UNWIND_NOT_LOADED;
	scratch->cursor = place % UNWIND_CHUNK_BYTES;
	scratch->low = chunk >> 32;
	scratch->high = scratch->low + (__u32)chunk;
	BOUNDED_LOOP(UNWIND_CHUNK_BITS + 1, UNWIND_CHUNK_BITS + 1, unwind_halve_rows, &memory);
	row = unwind_row_at(scratch->low);
	return row ? row->rule : UNWIND_NOT_LOADED;
}

/*
 * Returns the rule's id for an address in the current range, and adds the frame to the hash.
 * A module's frames count by their place in it, so processes share the keys of their stacks.
 */
__noinline int unwind_find_rule(scratch_handle handle, __u64 address)
{
	struct stack_scratch *scratch = scratch_at(handle);
	__u64 first_chunk, place, entry, *cached;
	int id;

	if (!scratch)
		return UNWIND_NOT_LOADED;
	first_chunk = scratch->range.first_chunk;
	if (first_chunk < CHUNK_FIRST_REAL) {
		scratch->hash = stack_mix(scratch->hash + scratch->image.generation, address);
		if (first_chunk == CHUNK_NO_ROOM)
			return UNWIND_NOT_LOADED;
		if (first_chunk != CHUNK_JIT_CODE)
			return RULE_ID_NONE;
		return interpreter_evaluates(&scratch->image.interpreter, scratch->callee)
			       ? RULE_ID_TRAMPOLINE
			       : RULE_ID_POINTER;
	}
	place = (first_chunk << UNWIND_CHUNK_BITS) + address - scratch->range.origin;
	scratch->hash = stack_mix(scratch->hash, place);
	cached = STACK_ELEMENT(unwind_cache, (place ^ place >> 13) % UNWIND_CACHED_RULES);
	if (!cached)
		return UNWIND_NOT_LOADED;
	entry = *(volatile __u64 *)cached;
	if (entry >> 16 == place)
		return (__u16)entry;
	id = unwind_search_rows(handle_of(scratch), place);
	if (id != UNWIND_NOT_LOADED)
		*cached = place << 16 | (__u16)id;
	return id;
}

__noinline int unwind_leave_trampoline(scratch_handle handle)
{
	struct stack_scratch *scratch = scratch_at(handle);

	if (scratch)
		unwind_undo_probe(&scratch->state.registers, &scratch->state.returns);
	return 0;
}

/* A library that was just opened has its first page in memory; a forked child's may not. */
static __always_inline bool unwind_range_is_current(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	__u64 found;

	if (!scratch->range.guard_address || scratch->range.guard_address == scratch->guarded)
		return true;
	scratch->guarded = scratch->range.guard_address;
	found = stack_read_word(memory, scratch->range.guard_address);
	return !found || found == scratch->range.guard;
}

static __always_inline enum unwind_outcome unwind_frame(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	struct unwind_registers *registers = &scratch->state.registers;
	const struct unwind_rule *rule;
	__u64 address;

	if (registers->pc == scratch->state.returns.trampoline)
		unwind_leave_trampoline(handle_of(scratch));
	address = unwind_address(registers);
	if (!unwind_in_range(scratch, address) &&
	    (!unwind_find_range(handle_of(scratch), address) || !unwind_range_is_current(memory)))
		return UNWIND_HAND_OVER;
	rule = STACK_ELEMENT(unwind_rules, unwind_find_rule(handle_of(scratch), address));
	if (!rule || rule->kind == RULE_COMPLEX)
		return UNWIND_HAND_OVER;
	*stack_next_word(&scratch->stack) =
		scratch->stack.user_count ? address + rule->entered_by_return : address;
	scratch->stack.user_count++;
	scratch->callee = address;
	return unwind_step(rule, registers, memory);
}

static __always_inline long unwind_next_frame(struct unwind_memory *memory)
{
	enum unwind_outcome outcome = unwind_frame(memory);

	if (outcome == UNWIND_GO_ON)
		return 0;
	memory->scratch->stack.outcome = outcome;
	return 1;
}
STACK_LOOP_BODY(unwind_next_frame)

static __always_inline void unwind_walk(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;

	scratch->range.start = scratch->range.end = 0;
	scratch->guarded = scratch->callee = 0;
	scratch->page.address = 1;
	scratch->stack.outcome = UNWIND_TRUNCATED;
	STACK_LOOP(scratch->stack.limit, unwind_next_frame, memory);
}
