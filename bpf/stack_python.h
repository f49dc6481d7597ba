/* Walks CPython's frames. The collector puts them in their places among the native ones. */
#pragma once

#include "stack_scratch.h"

#define PYTHON_MAX_THREADS 1024
/* pthread_self() is the thread pointer on x86, and lies just below it on arm64. */
#define PYTHON_THREAD_ID_SLACK 4096

/* By image and thread: the address of the pointer that last led to the thread's state. */
MAP_OF(python_threads, BPF_MAP_TYPE_LRU_HASH, __u64, __u64, 4096, 0);

/* Reads a frame or a code object, whose fields are then had from python_field. */
static __always_inline bool python_load(struct unwind_memory *memory, __u64 address, __u64 size)
{
	return stack_read(memory, memory->scratch->object, STACK_CLAMP(size, PYTHON_OBJECT_BYTES),
			  address);
}

static __always_inline __u64 python_field(const struct stack_scratch *scratch, __u64 offset)
{
	__u64 aligned = STACK_CLAMP(offset & 0xf8, PYTHON_OBJECT_BYTES);

	return *(const __u64 *)&scratch->object[aligned] >> offset % 8 * 8;
}

/* The cursor is the address of a link in the list of threads. Sets cursor_end if it is ours. */
static __always_inline long python_try_thread(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.python;
	__u64 state = stack_read_word(memory, scratch->cursor);

	if (!state)
		return 1;
	if (scratch->thread_pointer - stack_read_word(memory, state + layout->thread_id) <
	    PYTHON_THREAD_ID_SLACK) {
		scratch->cursor_end = state;
		return 1;
	}
	scratch->cursor = state + layout->thread_next;
	return 0;
}
STACK_LOOP_BODY(python_try_thread)

static __always_inline __u64 python_thread_state(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.python;
	__u64 key = stack_mix(scratch->stack.image, scratch->thread_pointer);
	const __u64 *link = bpf_map_lookup_elem(&python_threads, &key);

	scratch->cursor_end = 0;
	if (link) {
		scratch->cursor = *link;
		STACK_LOOP(1, python_try_thread, memory);
		if (scratch->cursor_end)
			return scratch->cursor_end;
	}
	scratch->cursor =
		stack_read_word(memory, layout->main_interpreter) + layout->interpreter_threads;
	STACK_LOOP(PYTHON_MAX_THREADS, python_try_thread, memory);
	if (scratch->cursor_end)
		bpf_map_update_elem(&python_threads, &key, &(__u64){ scratch->cursor }, BPF_ANY);
	return scratch->cursor_end;
}

/* The page after a short string may not be there. */
static __always_inline bool python_read_string(struct unwind_memory *memory, __u8 *to,
					       __u64 address)
{
	__u64 rest = STACK_PAGE_BYTES - address % STACK_PAGE_BYTES;

	return stack_read(memory, to, PYTHON_STRING_BYTES, address) ||
	       stack_read(memory, to, STACK_CLAMP(rest, PYTHON_STRING_BYTES), address);
}

/* Describes the loaded code object to the collector. */
static __always_inline bool python_send_code(struct unwind_memory *memory, __u64 id)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.python;
	struct python_code_event *code = &scratch->code;
	__u64 lines = python_field(scratch, layout->code_lines);
	__u64 size;

	code->id = id;
	code->minor_version = layout->minor_version;
	code->first_line = python_field(scratch, layout->code_first_line);
	/*
	 * A page is unreadable for a moment as it is copied after a fork. The next stack tries
	 * again.
	 */
	if (!python_read_string(memory, code->name, python_field(scratch, layout->code_name)) ||
	    !python_read_string(memory, code->file, python_field(scratch, layout->code_file)))
		return false;
	size = STACK_CLAMP(stack_read_word(memory, lines + PYTHON_BYTES_SIZE),
			   PYTHON_LINE_TABLE_BYTES);
	if (!stack_read(memory, code->line_table, size, lines + PYTHON_BYTES_DATA))
		size = 0;
	code->line_table_bytes = size;
	return stack_send(scratch, STACK_EVENT_PYTHON_CODE,
			  sizeof(*code) - PYTHON_LINE_TABLE_BYTES + size, SEND_LATER);
}

/* An address alone would not do: code is freed, and other code takes its place. */
__noinline int python_identify_code(struct stack_scratch *scratch, __u64 address)
{
	const struct python_layout *layout;
	__u64 id;

	if (!scratch)
		return 0;
	layout = &scratch->image.python;
	id = stack_mix(scratch->stack.image, address);
	id = stack_mix(id, python_field(scratch, layout->code_name));
	id = stack_mix(id, python_field(scratch, layout->code_file));
	id = stack_mix(id, python_field(scratch, layout->code_lines));
	id = stack_mix(id, (__u32)python_field(scratch, layout->code_first_line));
	scratch->high = id >> PYTHON_CODE_SHIFT;
	return 0;
}

/*
 * Takes the loaded frame apart: `cursor` becomes its caller, `cursor_end` its code, and `low` the
 * low bits of its word. Returns false for a frame that only marks a call from C.
 */
__noinline int python_decode_frame(struct stack_scratch *scratch)
{
	const struct python_layout *layout;
	__u64 code, instruction;
	__u8 entry;

	if (!scratch)
		return false;
	layout = &scratch->image.python;
	code = python_field(scratch, layout->frame_code) & ~7ULL; /* may be a tagged reference */
	instruction = python_field(scratch, layout->frame_instruction);
	entry = python_field(scratch, layout->frame_entry);
	scratch->cursor = python_field(scratch, layout->frame_previous);
	scratch->cursor_end = code;

	if (layout->minor_version >= 11)
		instruction = (instruction - code - layout->code_bytes) / 2;
	else
		instruction = (__u32)instruction >> (layout->minor_version == 9);
	/* A frame that has not begun is at -1. */
	scratch->low = instruction > PYTHON_INSTRUCTION_MASK ? 0 : instruction;
	if (layout->minor_version >= 12)
		return entry < PYTHON_FIRST_C_OWNER;
	if (layout->minor_version < 11 || entry)
		scratch->low |= PYTHON_ENTRY_FRAME;
	return true;
}

static __always_inline long python_next_frame(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.python;
	__u64 *word, *seen;

	if (!scratch->cursor || !python_load(memory, scratch->cursor, layout->frame_bytes))
		return 1;
	if (!python_decode_frame(scratch)) {
		if (!scratch->stack.python_count)
			return 0;
		scratch->stack.python_count--;
		*stack_next_word(&scratch->stack) |= PYTHON_ENTRY_FRAME;
		scratch->stack.python_count++;
		scratch->hash = stack_mix(scratch->hash, PYTHON_ENTRY_FRAME);
		return 0;
	}
	if (scratch->stack.python_count >= scratch->stack.limit ||
	    !python_load(memory, scratch->cursor_end, layout->code_bytes)) {
		scratch->stack.flags |= STACK_PYTHON_CUT;
		return 1;
	}
	python_identify_code(scratch, scratch->cursor_end);
	seen = stack_seen_slot(scratch->high);
	if (seen && *seen != scratch->high) {
		if (python_send_code(memory, scratch->high))
			*seen = scratch->high;
		else
			scratch->hash++; /* so that the stack is sent again, once it has names */
	}
	word = stack_next_word(&scratch->stack);
	*word = scratch->high << PYTHON_CODE_SHIFT | scratch->low;
	scratch->hash = stack_mix(scratch->hash, *word);
	scratch->stack.python_count++;
	return 0;
}
STACK_LOOP_BODY(python_next_frame)

static __always_inline void python_walk(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.python;
	__u64 state = python_thread_state(memory);

	if (!state)
		return;
	scratch->cursor = stack_read_word(memory, state + layout->thread_frame);
	if (layout->minor_version == 11 || layout->minor_version == 12)
		scratch->cursor = stack_read_word(memory, scratch->cursor + layout->cframe_frame);
	STACK_LOOP(2 * PYTHON_MAX_FRAMES + 2, python_next_frame, memory);
	if (scratch->cursor)
		scratch->stack.flags |= STACK_PYTHON_CUT;
}
