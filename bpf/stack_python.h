/* Walks CPython's frames, and reads who holds its GIL. */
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
	return stack_read(memory, memory->scratch->object, STACK_CLAMP(size, SCRIPT_OBJECT_BYTES),
			  address);
}

static __always_inline __u64 python_field(const struct stack_scratch *scratch, __u64 offset)
{
	__u64 aligned = STACK_CLAMP(offset & 0xf8, SCRIPT_OBJECT_BYTES);

	return *(const __u64 *)&scratch->object[aligned] >> offset % 8 * 8;
}

/* The cursor is the address of a link in the list of threads. Sets cursor_end if it is ours. */
static __always_inline long python_try_thread(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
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

static __always_inline __u64 python_main_thread_state(struct unwind_memory *memory,
						      __u64 interpreter)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	__u64 key = stack_mix(scratch->stack.image, scratch->thread_pointer);
	const __u64 *link = bpf_map_lookup_elem(&python_threads, &key);

	scratch->cursor_end = 0;
	if (link) {
		scratch->cursor = *link;
		STACK_LOOP(1, python_try_thread, memory);
		if (scratch->cursor_end)
			return scratch->cursor_end;
	}
	scratch->cursor = interpreter + layout->interpreter_threads;
	STACK_LOOP(PYTHON_MAX_THREADS, python_try_thread, memory);
	if (scratch->cursor_end)
		bpf_map_update_elem(&python_threads, &key, &(__u64){ scratch->cursor }, BPF_ANY);
	return scratch->cursor_end;
}

static __always_inline bool python_has_cframes(const struct python_layout *layout)
{
	return layout->minor_version == 11 || layout->minor_version == 12;
}

/* `top` is what a thread's state has at thread_frame. */
static __always_inline void python_add_chain(struct unwind_memory *memory, __u64 top)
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
__noinline int python_runs_state(struct stack_scratch *scratch, __u64 thread_id, __u64 top)
{
	__u64 sp;

	if (!scratch)
		return false;
	if (!python_has_cframes(&scratch->image.interpreter.python))
		return scratch->thread_pointer - thread_id < PYTHON_THREAD_ID_SLACK;
	sp = scratch->state.registers.slots[UNWIND_SP];
	return top >= sp && (top < scratch->thread_pointer || scratch->thread_pointer < sp);
}

/* Goes through the threads of every interpreter before the main one, which is at cursor_end. */
static __always_inline long python_try_subinterpreter(struct unwind_memory *memory)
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
	if (python_runs_state(scratch, stack_read_word(memory, state + layout->thread_id), top))
		python_add_chain(memory, top);
	return scratch->chain_count >= STACK_SCRIPT_CHAINS - 1;
}
STACK_LOOP_BODY(python_try_subinterpreter)

/* The page after a short string may not be there. */
static __always_inline bool python_read_string(struct unwind_memory *memory, __u8 *to,
					       __u64 address)
{
	__u64 rest = STACK_PAGE_BYTES - address % STACK_PAGE_BYTES;

	return stack_read(memory, to, SCRIPT_STRING_BYTES, address) ||
	       stack_read(memory, to, STACK_CLAMP(rest, SCRIPT_STRING_BYTES), address);
}

/* Describes the loaded code object to the collector. */
static __always_inline bool python_send_code(struct unwind_memory *memory, __u64 id)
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
	return stack_send(scratch, STACK_EVENT_SCRIPT_CODE,
			  sizeof(*code) - SCRIPT_LINE_TABLE_BYTES + size, SEND_LATER);
}

/* Mixes `text` into the code's id, and clears it. */
__noinline int python_mix_text(struct stack_scratch *scratch)
{
	if (!scratch)
		return 0;
#pragma unroll
	for (int i = 0; i < STACK_TEXT_WORDS; i++) {
		scratch->high = stack_mix(scratch->high, scratch->text[i]);
		scratch->text[i] = 0;
	}
	return 0;
}

/* Names that differ mostly do so at their end. */
static __always_inline void python_mix_string(struct unwind_memory *memory, __u64 string)
{
	const __u64 length = stack_read_word(memory, string + PYTHON_OBJECT_SIZE);
	const __u64 size = STACK_CLAMP(length, STACK_TEXT_WORDS * 8);

	stack_read(memory, memory->scratch->text, size,
		   string + PYTHON_OLD_ASCII_DATA + length - size);
	python_mix_text(memory->scratch);
}

__noinline int python_mix_fields(struct stack_scratch *scratch)
{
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
static __always_inline void python_identify_code(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;

	python_mix_fields(scratch);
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
static __always_inline __u64 python_bytecode_copy(struct unwind_memory *memory)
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
__noinline int python_decode_frame(struct stack_scratch *scratch, __u64 copy)
{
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
__noinline int python_find_frame(struct stack_scratch *scratch)
{
	if (!scratch)
		return false;
	if (!scratch->cursor && scratch->chains_walked < scratch->chain_count)
		scratch->cursor =
			scratch->script_chains[scratch->chains_walked++ % STACK_SCRIPT_CHAINS];
	return !!scratch->cursor;
}

static __always_inline long python_next_frame(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	const struct python_layout *layout = &scratch->image.interpreter.python;
	__u64 *word, *seen;

	if (!python_find_frame(scratch) ||
	    !python_load(memory, scratch->cursor, layout->frame_bytes))
		return 1;
	if (!python_decode_frame(scratch, python_bytecode_copy(memory))) {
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
	seen = stack_seen_slot(scratch->high);
	if (seen && *seen != scratch->high) {
		if (python_send_code(memory, scratch->high))
			*seen = scratch->high;
		else
			scratch->hash++; /* so that the stack is sent again, once it has names */
	}
	word = stack_next_word(&scratch->stack);
	*word = scratch->high << SCRIPT_CODE_SHIFT | scratch->low;
	scratch->hash = stack_mix(scratch->hash, *word);
	scratch->stack.script_count++;
	return 0;
}
STACK_LOOP_BODY(python_next_frame)

static __always_inline void python_walk(struct unwind_memory *memory)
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

/*
 * The pthread_t of the GIL's holder, or 0. `word` is in the GIL's condition variable, 32 or 40
 * bytes in as glibc's version has it. Just before that are the holder, a flag and a count.
 */
static __always_inline __u64 python_gil_holder(const struct python_layout *layout, __u64 word)
{
	__u64 before[3] = {}, thread_id = 0;

	bpf_probe_read_user(before, sizeof(before), (const void *)((word & ~7ULL) - 64));
	if ((__u32)before[1] != 1 && (__u32)before[2] != 1)
		return 0;
	bpf_probe_read_user(&thread_id, sizeof(thread_id),
			    (const void *)(((__u32)before[1] == 1 ? before[0] : before[1]) +
					   layout->thread_id));
	return thread_id;
}
