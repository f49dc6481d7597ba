/*
 * Walks CPython's frames. The kernel and the collector both run this code. Before it, each side
 * defines what bpf/stack_scratch.h and bpf/stack_python.h do: the reading of memory, STACK_LOOP,
 * handles, a cache of threads, and where a description of code goes.
 */
#pragma once

#include "unwind/scratch.h"

#define PYTHON_MAX_THREADS 1024
/* pthread_self() is the thread pointer on x86, and lies just below it on arm64. */
#define PYTHON_THREAD_ID_SLACK 4096

/* Reads a frame or a code object, whose fields are then had from python_field. */
UNWIND_INLINE bool python_load(struct unwind_memory *memory, __u64 address, __u64 size)
{
	return stack_read(memory, memory->scratch->object, STACK_CLAMP(size, SCRIPT_OBJECT_BYTES),
			  address);
}

UNWIND_INLINE __u64 python_field(const struct stack_scratch *scratch, __u64 offset)
{
	__u64 aligned = STACK_CLAMP(offset & 0xf8, SCRIPT_OBJECT_BYTES);

	return *(const __u64 *)&scratch->object[aligned] >> offset % 8 * 8;
}

/* The cursor is the address of a link in the list of threads. Sets cursor_end if it is ours. */
UNWIND_INLINE long python_try_thread(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	__u64 state = stack_read_word(memory, scratch->cursor);

	if (!state)
		return 1;
	if (scratch->state.thread_pointer - stack_read_word(memory, state + layout->thread_id) <
	    PYTHON_THREAD_ID_SLACK) {
		scratch->cursor_end = state;
		return 1;
	}
	scratch->cursor = state + layout->thread_next;
	return 0;
}
STACK_LOOP_BODY(python_try_thread)

UNWIND_INLINE __u64 python_main_thread_state(struct unwind_memory *memory, __u64 interpreter)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	__u64 key = stack_mix(scratch->stack.image, scratch->state.thread_pointer);
	const __u64 link = python_recall_thread(key);

	scratch->cursor_end = 0;
	if (link) {
		scratch->cursor = link;
		STACK_LOOP(1, python_try_thread, memory);
		if (scratch->cursor_end)
			return scratch->cursor_end;
	}
	scratch->cursor = interpreter + layout->interpreter_threads;
	STACK_LOOP(PYTHON_MAX_THREADS, python_try_thread, memory);
	if (scratch->cursor_end)
		python_note_thread(key, scratch->cursor);
	return scratch->cursor_end;
}

UNWIND_INLINE bool python_has_cframes(const struct python_layout *layout)
{
	return layout->minor_version == 11 || layout->minor_version == 12;
}

/* `top` is what a thread's state has at thread_frame. */
UNWIND_INLINE void python_add_chain(struct unwind_memory *memory, __u64 top)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;

	if (python_has_cframes(layout))
		top = stack_read_word(memory, top + layout->cframe_frame);
	scratch->script_chains[scratch->chain_count % STACK_SCRIPT_CHAINS] = top;
	scratch->chain_count += !!top;
}

/*
 * Before 3.13 any thread may run a subinterpreter under the state of the one that created it. But
 * from 3.11 that state points into the stack of whoever runs it.
 */
WALK_FUNCTION int python_runs_state(scratch_handle handle, __u64 thread_id, __u64 top)
{
	struct stack_scratch *scratch = scratch_at(handle);
	__u64 sp;

	if (!scratch)
		return false;
	if (!python_has_cframes(&scratch->image.interpreter.python))
		return scratch->state.thread_pointer - thread_id < PYTHON_THREAD_ID_SLACK;
	sp = scratch->state.registers.slots[UNWIND_SP];
	return top >= sp &&
	       (top < scratch->state.thread_pointer || scratch->state.thread_pointer < sp);
}

/* Goes through the threads of every interpreter before the main one, which is at cursor_end. */
UNWIND_INLINE long python_try_subinterpreter(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	__u64 state = stack_read_word(memory, scratch->cursor);
	__u64 top;

	if (!state) {
		scratch->interpreter =
			stack_read_word(memory, scratch->interpreter + layout->interpreter_next);
		scratch->cursor = scratch->interpreter + layout->interpreter_threads;
		return !scratch->interpreter || scratch->interpreter == scratch->cursor_end;
	}
	scratch->cursor = state + layout->thread_next;
	top = stack_read_word(memory, state + layout->thread_frame);
	if (python_runs_state(handle_of(scratch),
			      stack_read_word(memory, state + layout->thread_id), top))
		python_add_chain(memory, top);
	return scratch->chain_count >= STACK_SCRIPT_CHAINS - 1;
}
STACK_LOOP_BODY(python_try_subinterpreter)

/* The page after a short string may not be there. */
UNWIND_INLINE bool python_read_string(struct unwind_memory *memory, __u8 *to, __u64 address)
{
	__u64 rest = STACK_PAGE_BYTES - address % STACK_PAGE_BYTES;

	return stack_read(memory, to, SCRIPT_STRING_BYTES, address) ||
	       stack_read(memory, to, STACK_CLAMP(rest, SCRIPT_STRING_BYTES), address);
}

/* Describes the loaded code object to the collector. */
UNWIND_INLINE bool python_send_code(struct unwind_memory *memory, __u64 id)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	struct script_code_event *code = &scratch->code;
	__u64 lines = python_field(scratch, layout->code_lines);
	__u64 size;

	code->id = id;
	code->interpreter = INTERPRETER_PYTHON;
	code->dialect = layout->minor_version | layout->header_extra << PYTHON_EXTRA_SHIFT;
	code->first_line = python_field(scratch, layout->code_first_line);
	/*
	 * A page is unreadable for a moment as it is copied after a fork. The next stack tries
	 * again.
	 */
	if (!python_read_string(memory, code->name, python_field(scratch, layout->code_name)) ||
	    !python_read_string(memory, code->file, python_field(scratch, layout->code_file)))
		return false;
	lines += layout->header_extra;
	size = STACK_CLAMP(stack_read_word(memory, lines + PYTHON_OBJECT_SIZE),
			   SCRIPT_LINE_TABLE_BYTES);
	if (!stack_read(memory, code->line_table, size, lines + PYTHON_BYTES_DATA))
		size = 0;
	code->line_table_bytes = size;
	return script_code_send(memory, sizeof(*code) - SCRIPT_LINE_TABLE_BYTES + size);
}

/* Mixes `text` into the code's id, and clears it. */
WALK_FUNCTION int python_mix_text(scratch_handle handle)
{
	struct stack_scratch *scratch = scratch_at(handle);

	if (!scratch)
		return 0;
	for (int i = 0; i < STACK_TEXT_WORDS; i++) {
		scratch->high = stack_mix(scratch->high, scratch->text[i]);
		scratch->text[i] = 0;
	}
	return 0;
}

/* Names that differ mostly do so at their end. */
UNWIND_INLINE void python_mix_string(struct unwind_memory *memory, __u64 string)
{
	const __u64 length = stack_read_word(memory, string + PYTHON_OBJECT_SIZE);
	const __u64 size = STACK_CLAMP(length, STACK_TEXT_WORDS * 8);

	stack_read(memory, memory->scratch->text, size,
		   string + PYTHON_OLD_ASCII_DATA + length - size);
	python_mix_text(handle_of(memory->scratch));
}

WALK_FUNCTION int python_mix_fields(scratch_handle handle)
{
	struct stack_scratch *scratch = scratch_at(handle);
	const struct python_layout *layout;
	__u64 id;

	if (!scratch)
		return 0;
	layout = &scratch->image.interpreter.python;
	id = stack_mix(scratch->stack.image, scratch->cursor_end);
	id = stack_mix(id, python_field(scratch, layout->code_name));
	id = stack_mix(id, python_field(scratch, layout->code_file));
	id = stack_mix(id, python_field(scratch, layout->code_lines));
	id = stack_mix(id, (__u32)python_field(scratch, layout->code_first_line));
	scratch->high = layout->code_version
				? stack_mix(id, (__u32)python_field(scratch, layout->code_version))
				: id;
	return 0;
}

/*
 * Leaves the loaded code's id in `high`. Addresses would not do: code is freed with its strings,
 * and the next takes the very same places.
 */
UNWIND_INLINE void python_identify_code(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;

	python_mix_fields(handle_of(scratch));
	if (!layout->code_version) {
		python_mix_string(memory, python_field(scratch, layout->code_name));
		python_mix_string(memory, python_field(scratch, layout->code_file));
		scratch->high = stack_mix(
			scratch->high,
			stack_read_word(memory, python_field(scratch, layout->code_lines) +
							PYTHON_OBJECT_SIZE));
	}
	scratch->high >>= SCRIPT_CODE_SHIFT;
}

/* Where the bytecode that the loaded frame runs begins, if it is a copy; else 0. */
UNWIND_INLINE __u64 python_bytecode_copy(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	__u64 copies;

	if (!layout->code_copies)
		return 0;
	copies = stack_read_word(memory, (python_field(scratch, layout->frame_code) & ~7ULL) +
						 layout->code_copies);
	/* The array begins with its length. */
	return stack_read_word(
		memory, copies + 8 + 8ULL * (__u32)python_field(scratch, layout->frame_copy));
}

/*
 * Takes the loaded frame apart: `cursor` becomes its caller, `cursor_end` its code, and `low` the
 * low bits of its word. Returns false for a frame that only marks a call from C.
 */
WALK_FUNCTION int python_decode_frame(scratch_handle handle, __u64 copy)
{
	struct stack_scratch *scratch = scratch_at(handle);
	const struct python_layout *layout;
	__u64 code, instruction;
	__u8 entry;

	if (!scratch)
		return false;
	layout = &scratch->image.interpreter.python;
	code = python_field(scratch, layout->frame_code) & ~7ULL; /* may be a tagged reference */
	instruction = python_field(scratch, layout->frame_instruction);
	entry = python_field(scratch, layout->frame_entry);
	scratch->cursor = python_field(scratch, layout->frame_previous);
	scratch->cursor_end = code;

	if (layout->minor_version >= 11)
		instruction = (instruction - (copy ?: code + layout->code_bytes)) / 2;
	else
		instruction = (__u32)instruction >> (layout->minor_version == 9);
	/* A frame that has not begun is at -1. */
	scratch->low = instruction > SCRIPT_INSTRUCTION_MASK ? 0 : instruction;
	if (layout->minor_version >= 12)
		return entry < PYTHON_FIRST_C_OWNER;
	if (layout->minor_version < 11 || entry)
		scratch->low |= SCRIPT_ENTRY_FRAME;
	return true;
}

/* At the end of one interpreter's frames, moves the cursor to those of the next. */
WALK_FUNCTION int python_find_frame(scratch_handle handle)
{
	struct stack_scratch *scratch = scratch_at(handle);

	if (!scratch)
		return false;
	if (!scratch->cursor && scratch->chains_walked < scratch->chain_count)
		scratch->cursor =
			scratch->script_chains[scratch->chains_walked++ % STACK_SCRIPT_CHAINS];
	return !!scratch->cursor;
}

UNWIND_INLINE long python_next_frame(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	__u64 *word;

	if (!python_find_frame(handle_of(scratch)) ||
	    !python_load(memory, scratch->cursor, layout->frame_bytes))
		return 1;
	if (!python_decode_frame(handle_of(scratch), python_bytecode_copy(memory))) {
		if (!scratch->stack.script_count)
			return 0;
		scratch->stack.script_count--;
		*stack_next_word(&scratch->stack) |= SCRIPT_ENTRY_FRAME;
		scratch->stack.script_count++;
		scratch->hash = stack_mix(scratch->hash, SCRIPT_ENTRY_FRAME);
		return 0;
	}
	if (scratch->stack.script_count >= scratch->stack.limit ||
	    !python_load(memory, scratch->cursor_end, layout->code_bytes)) {
		scratch->stack.flags |= STACK_SCRIPT_CUT;
		return 1;
	}
	python_identify_code(memory);
	if (!script_code_is_known(memory, scratch->high) &&
	    !python_send_code(memory, scratch->high))
		scratch->hash++; /* so that the stack is sent again, once it has names */
	word = stack_next_word(&scratch->stack);
	*word = scratch->high << SCRIPT_CODE_SHIFT | scratch->low;
	scratch->hash = stack_mix(scratch->hash, *word);
	scratch->stack.script_count++;
	return 0;
}
STACK_LOOP_BODY(python_next_frame)

UNWIND_INLINE void python_walk(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	const __u64 main_at = scratch->image.interpreter.globals.start + layout->main_interpreter;
	const __u64 main_interpreter = stack_read_word(memory, main_at);
	__u64 state;

	scratch->chain_count = scratch->chains_walked = 0;
	scratch->interpreter = stack_read_word(memory, main_at - 8);
	scratch->cursor = scratch->interpreter + layout->interpreter_threads;
	scratch->cursor_end = main_interpreter;
	if (scratch->interpreter != main_interpreter)
		STACK_LOOP(PYTHON_MAX_THREADS, python_try_subinterpreter, memory);
	state = python_main_thread_state(memory, main_interpreter);
	if (state)
		python_add_chain(memory, stack_read_word(memory, state + layout->thread_frame));
	scratch->cursor = 0;
	STACK_LOOP(2 * SCRIPT_MAX_FRAMES + 2, python_next_frame, memory);
	if (scratch->cursor)
		scratch->stack.flags |= STACK_SCRIPT_CUT;
}
