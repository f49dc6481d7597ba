#include "record/sources/probes/outline.h"

#include "record/sources/probes/instructions.h"
#include "record/stacks/symbols/ranges.h"

/* Its cold part and a few tail calls. */
#define MAX_PIECES 8
#define STACK_CHECK_INSTRUCTIONS 6

struct tracer {
	const struct elf_file *file;
	GArray *bounds;
	struct address_range pieces[MAX_PIECES];
	size_t piece_count;
	struct outline *outline;
};

bool addresses_have(const GArray *addresses, uint64_t address)
{
	for (guint i = 0; i < addresses->len; i++) {
		if (g_array_index(addresses, uint64_t, i) == address)
			return true;
	}
	return false;
}

static bool decode_at(const struct elf_file *file, uint64_t address, uint64_t end,
		      struct instruction *instruction)
{
	size_t available;
	const uint8_t *bytes = elf_file_at(file, address, &available);

	return bytes &&
	       instruction_decode(bytes, MIN(available, end - address), address, instruction);
}

static void follow_jump(struct tracer *tracer, uint64_t target)
{
	const struct address_range *piece;

	tracer->outline->loops_to_entry |= target == tracer->pieces[0].start;
	for (size_t i = 0; i < tracer->piece_count; i++) {
		if (range_has(&tracer->pieces[i], target))
			return;
	}
	g_array_append_val(tracer->outline->callees, target);
	piece = ranges_find(tracer->bounds, target);
	if (piece && tracer->piece_count < MAX_PIECES)
		tracer->pieces[tracer->piece_count++] = *piece;
	else
		tracer->outline->has_other_exits = true;
}

/*
 * A breakpoint inside an instruction, or in data that is kept among the code, would change the
 * program. So a piece counts only if it decodes to its very end, and every jump within it lands
 * where an instruction was found.
 */
static bool is_plain_code(const struct elf_file *file, struct address_range piece)
{
	g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct instruction instruction;

	for (uint64_t at = piece.start; at < piece.end; at += instruction.length) {
		if (!decode_at(file, at, piece.end, &instruction))
			return false;
		g_hash_table_add(starts, GSIZE_TO_POINTER(at));
		if (range_has(&piece, instruction.target))
			g_array_append_val(targets, instruction.target);
	}
	for (guint i = 0; i < targets->len; i++) {
		if (!g_hash_table_contains(starts,
					   GSIZE_TO_POINTER(g_array_index(targets, uint64_t, i))))
			return false;
	}
	return piece.start < piece.end;
}

static void trace_piece(struct tracer *tracer, struct address_range piece)
{
	struct outline *outline = tracer->outline;
	struct instruction instruction;

	if (!is_plain_code(tracer->file, piece)) {
		outline->has_other_exits = true;
		return;
	}
	for (uint64_t at = piece.start;
	     at < piece.end && decode_at(tracer->file, at, piece.end, &instruction);
	     at += instruction.length) {
		if (instruction.kind == INSTRUCTION_RETURN)
			g_array_append_val(outline->exits, at);
		else if (instruction.kind == INSTRUCTION_COMPUTED_JUMP)
			outline->has_other_exits = true;
		else if (instruction.kind == INSTRUCTION_CALL)
			g_array_append_val(outline->callees, instruction.target);
		else if (instruction.kind == INSTRUCTION_JUMP ||
			 instruction.kind == INSTRUCTION_BRANCH)
			follow_jump(tracer, instruction.target);
	}
}

void outline_trace(const struct elf_file *file, GArray *bounds, struct address_range function,
		   struct outline *outline)
{
	const struct address_range *bounded = ranges_find(bounds, function.start);
	struct tracer tracer = { .file = file, .bounds = bounds, .outline = outline };
	struct instruction first;

	*outline = (struct outline){
		.exits = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
		.callees = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
		.has_unprobeable_entry = !decode_at(file, function.start, UINT64_MAX, &first) ||
					 first.kind == INSTRUCTION_UNPROBEABLE,
	};
	if (function.end <= function.start && bounded)
		function.end = bounded->end;
	tracer.pieces[tracer.piece_count++] = function;
	for (size_t i = 0; i < tracer.piece_count; i++)
		trace_piece(&tracer, tracer.pieces[i]);
}

void outline_clear(struct outline *outline)
{
	g_clear_pointer(&outline->exits, g_array_unref);
	g_clear_pointer(&outline->callees, g_array_unref);
}

/* The code that grows the stack comes last, and ends in a jump back to the start. */
static bool leads_back_to_start(const struct elf_file *file, struct address_range function,
				uint64_t at)
{
	struct instruction instruction;

	for (; range_has(&function, at) && decode_at(file, at, function.end, &instruction);
	     at += instruction.length) {
		if (instruction.kind != INSTRUCTION_OTHER && instruction.kind != INSTRUCTION_CALL)
			return instruction.kind == INSTRUCTION_JUMP &&
			       instruction.target == function.start;
	}
	return false;
}

uint64_t outline_after_stack_check(const struct elf_file *file, struct address_range function)
{
	uint64_t found = function.start;
	uint64_t at = function.start;
	struct instruction instruction;

	for (int i = 0; i < STACK_CHECK_INSTRUCTIONS && at < function.end &&
			decode_at(file, at, function.end, &instruction);
	     i++) {
		at += instruction.length;
		if (instruction.kind == INSTRUCTION_BRANCH &&
		    leads_back_to_start(file, function, instruction.target))
			found = at;
	}
	return found;
}
