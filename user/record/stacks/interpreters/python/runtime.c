#include "record/stacks/interpreters/python/runtime.h"

#include <stdlib.h>
#include <string.h>

#include "record/stacks/interpreters/python/code.h"
#include "record/stacks/symbols/cursor.h"
#include "record/stacks/symbols/symtab.h"
#include "record/stacks/unwind/cfi.h"

/* From 3.13 on, _PyRuntime begins with offsets for debuggers. These are places in that list. */
#define DEBUG_FREE_THREADED 16
#define DEBUG_INTERPRETERS_HEAD 40
#define DEBUG_NEXT_INTERPRETER 64
#define DEBUG_THREADS_HEAD 72

#define FREE_THREADED_HEADER_EXTRA 16
#define EVALUATOR "_PyEval_EvalFrameDefault"

/* A function's name is the qualified one from 3.11. */
static const struct python_layout layouts[] = {
	{ .minor_version = 9,
	  .main_interpreter = 40,
	  .interpreter_threads = 8,
	  .thread_next = 8,
	  .thread_id = 176,
	  .thread_frame = 24,
	  .frame_bytes = 112,
	  .frame_previous = 24,
	  .frame_code = 32,
	  .frame_instruction = 104,
	  .code_bytes = 128,
	  .code_name = 112,
	  .code_file = 104,
	  .code_first_line = 40,
	  .code_lines = 120 },
	{ .minor_version = 10,
	  .main_interpreter = 40,
	  .interpreter_threads = 8,
	  .thread_next = 8,
	  .thread_id = 176,
	  .thread_frame = 24,
	  .frame_bytes = 104,
	  .frame_previous = 24,
	  .frame_code = 32,
	  .frame_instruction = 96,
	  .code_bytes = 128,
	  .code_name = 112,
	  .code_file = 104,
	  .code_first_line = 40,
	  .code_lines = 120 },
	{ .minor_version = 11,
	  .main_interpreter = 48,
	  .interpreter_threads = 16,
	  .thread_next = 8,
	  .thread_id = 152,
	  .thread_frame = 56,
	  .cframe_frame = 8,
	  .frame_bytes = 72,
	  .frame_previous = 48,
	  .frame_code = 32,
	  .frame_instruction = 56,
	  .frame_entry = 68,
	  .code_bytes = 184,
	  .code_name = 128,
	  .code_file = 112,
	  .code_first_line = 72,
	  .code_lines = 136 },
	{ .minor_version = 12,
	  .main_interpreter = 48,
	  .interpreter_threads = 72,
	  .thread_next = 8,
	  .thread_id = 136,
	  .thread_frame = 56,
	  .cframe_frame = 0,
	  .frame_bytes = 72,
	  .frame_previous = 8,
	  .frame_code = 0,
	  .frame_instruction = 56,
	  .frame_entry = 70,
	  .code_bytes = 192,
	  .code_name = 128,
	  .code_file = 112,
	  .code_first_line = 68,
	  .code_version = 92,
	  .code_lines = 136 },
	{ .minor_version = 13,
	  .thread_next = 8,
	  .thread_id = 152,
	  .thread_frame = 72,
	  .frame_bytes = 72,
	  .frame_previous = 8,
	  .frame_code = 0,
	  .frame_instruction = 56,
	  .frame_entry = 70,
	  .code_bytes = 200,
	  .code_name = 128,
	  .code_file = 112,
	  .code_first_line = 68,
	  .code_version = 92,
	  .code_lines = 136 },
	{ .minor_version = 14,
	  .thread_next = 8,
	  .thread_id = 152,
	  .thread_frame = 72,
	  .frame_bytes = 80,
	  .frame_previous = 8,
	  .frame_code = 0,
	  .frame_instruction = 56,
	  .frame_entry = 74,
	  .code_bytes = 208,
	  .code_name = 128,
	  .code_file = 112,
	  .code_first_line = 68,
	  .code_version = 92,
	  .code_lines = 136 },
};

static uint64_t word_at(const struct elf_file *file, uint64_t address)
{
	size_t size;
	const uint8_t *bytes = elf_file_at(file, address, &size);

	return bytes ? cursor_unsigned(&(struct cursor){ bytes, bytes + size }, 8) : 0;
}

/* Before 3.11 the version is in no variable, so the name or the newest function tells. */
static unsigned int minor_version(const struct elf_file *file, const char *path)
{
	struct address_range version = symtab_lookup(file, "Py_Version");
	const char *name = strstr(strrchr(path, '/') ?: path, "python3.");

	if (version.end)
		return word_at(file, version.start) >> 16 & 0xff;
	if (name)
		return strtoul(name + strlen("python3."), NULL, 10);
	if (symtab_lookup(file, "Py_NewRef").end)
		return 10;
	return symtab_lookup(file, "PyFrame_GetCode").end ? 9 : 0;
}

static void adapt_to_free_threading(struct python_layout *layout)
{
	uint16_t *const code_fields[] = { &layout->code_bytes, &layout->code_name,
					  &layout->code_file,  &layout->code_first_line,
					  &layout->code_lines, &layout->code_version };

	layout->header_extra = FREE_THREADED_HEADER_EXTRA;
	for (size_t i = 0; i < G_N_ELEMENTS(code_fields); i++)
		*code_fields[i] += layout->header_extra;
	if (layout->minor_version < 14)
		return;
	layout->code_copies = layout->code_bytes;
	layout->code_bytes += 8;
	layout->frame_copy = 72;
	layout->frame_entry += 4;
}

static bool choose_layout(struct python_layout *layout, const struct elf_file *file, uint64_t state,
			  unsigned int minor)
{
	for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
		if (layouts[i].minor_version == minor)
			*layout = layouts[i];
	if (layout->minor_version >= 13) {
		layout->main_interpreter = word_at(file, state + DEBUG_INTERPRETERS_HEAD) + 8;
		layout->interpreter_next = word_at(file, state + DEBUG_NEXT_INTERPRETER);
		layout->interpreter_threads = word_at(file, state + DEBUG_THREADS_HEAD);
		if (word_at(file, state + DEBUG_FREE_THREADED))
			adapt_to_free_threading(layout);
	}
	return layout->minor_version;
}

/* Where a long jump at that byte would lead. */
static uint64_t jump_target(const uint8_t *code, uint64_t address)
{
	size_t opcode_size = code[0] == 0xe9 ? 1 : code[0] == 0x0f && code[1] >> 4 == 8 ? 2 : 0;
	struct cursor distance = { code + opcode_size, code + opcode_size + 4 };

	return opcode_size ? address + opcode_size + 4 + (uint64_t)cursor_signed(&distance, 4) : 0;
}

/*
 * A stripped binary has no symbol for the cold part. Find the function whose middle the hot part
 * jumps into most often.
 */
static struct address_range find_cold_part(const struct elf_file *file, struct address_range hot)
{
	struct address_range cold = symtab_lookup(file, EVALUATOR ".cold");
	g_autoptr(GHashTable) votes = NULL;
	size_t size, most = 2;
	const uint8_t *code = elf_file_at(file, hot.start, &size);
	struct cfi *cfi;

	if (cold.end || UNWIND_ARM64)
		return cold;
	votes = g_hash_table_new(NULL, NULL);
	cfi = cfi_open(file);
	for (size_t i = 0; i + 6 <= MIN(size, hot.end - hot.start); i++) {
		uint64_t target = jump_target(code + i, hot.start + i);
		const struct address_range *part =
			target && !range_has(&hot, target) ? cfi_function_at(cfi, target) : NULL;
		size_t count;

		if (!part || part->start == target)
			continue;
		count = GPOINTER_TO_SIZE(g_hash_table_lookup(votes, part)) + 1;
		g_hash_table_insert(votes, (void *)part, GSIZE_TO_POINTER(count));
		if (count > most) {
			most = count;
			cold = *part;
		}
	}
	cfi_close(cfi);
	return cold;
}

static struct interpreter_span span_of(struct address_range range)
{
	return (struct interpreter_span){ range.start, range.end - range.start };
}

/*
 * Before 3.10 its state has no section of its own, and only a program can keep its names private.
 */
static bool may_hold_python(const struct elf_file *file)
{
	return elf_file_section(file, ".PyRuntime", NULL) ||
	       elf_file_has_string(file, ".dynstr", EVALUATOR) ||
	       (elf_file_segment(file, PT_INTERP) &&
		elf_file_has_string(file, ".strtab", EVALUATOR));
}

static bool find_python(const struct elf_file *file, const char *path, struct interpreter *found,
			char **refusal)
{
	struct address_range evaluator, state;
	unsigned int minor;

	if (!elf_file_is_native(file) || !may_hold_python(file))
		return false;
	evaluator = symtab_lookup(file, EVALUATOR);
	state = symtab_lookup(file, "_PyRuntime");
	if (!evaluator.end) {
		if (elf_file_section(file, ".PyRuntime", NULL))
			*refusal = g_strdup_printf(
				"%s holds a Python with no symbols, so its stacks have only native frames; do not strip it, or link it with -rdynamic",
				path);
		return false;
	}
	minor = minor_version(file, path);
	if (!state.end || !choose_layout(&found->python, file, state.start, minor)) {
		g_autofree char *version =
			minor ? g_strdup_printf("Python 3.%u", minor) : g_strdup("an old Python");

		*refusal = g_strdup_printf(
			"%s is %s, so its stacks have only native frames; use CPython 3.9 to 3.14",
			path, version);
		return false;
	}
	found->globals = span_of(state);
	found->evaluator[0] = span_of(evaluator);
	found->evaluator[1] = span_of(find_cold_part(file, evaluator));
	return true;
}

/* Its other locks are on the heap, or park their waiters elsewhere. */
const struct interpreter_type python_type = {
	.module = "[python]",
	.global_lock = "GIL",
	.loss = "python_frames",
	.find = find_python,
	.describe = python_describe_code,
	.line = python_code_line,
};
