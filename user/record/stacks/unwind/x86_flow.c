#include "record/stacks/unwind/x86_flow.h"

#include "record/stacks/symbols/ranges.h"
#include "record/stacks/symbols/symtab.h"

#define MAX_INSTRUCTIONS (1 << 20)
#define MAX_BEFORE_PROLOGUE 4

struct place {
	struct address_range range;
	struct x86_frame frame; /* before the instruction */
};

struct x86_flow {
	const struct elf_file *file;
	const struct cfi *cfi;
	GArray *places;
	GHashTable *reached;	  /* from an address to 1 + its index in `places` */
	GHashTable *entries;	  /* where functions are known to start */
	GHashTable *never_return; /* functions */
	GArray *pending;	  /* places still to follow */
};

struct x86_flow *x86_flow_new(const struct elf_file *file, const struct cfi *cfi)
{
	struct x86_flow *flow = g_new(struct x86_flow, 1);

	flow->file = file;
	flow->cfi = cfi;
	flow->places = g_array_new(false, false, sizeof(struct place));
	flow->pending = g_array_new(false, false, sizeof(struct place));
	flow->reached = g_hash_table_new(NULL, NULL);
	flow->entries = g_hash_table_new(NULL, NULL);
	flow->never_return = g_hash_table_new(NULL, NULL);
	return flow;
}

void x86_flow_free(struct x86_flow *flow)
{
	g_array_unref(flow->places);
	g_array_unref(flow->pending);
	g_hash_table_unref(flow->reached);
	g_hash_table_unref(flow->entries);
	g_hash_table_unref(flow->never_return);
	g_free(flow);
}

static bool decode_at(const struct x86_flow *flow, uint64_t address,
		      struct x86_instruction *instruction)
{
	size_t size;
	const uint8_t *code = elf_file_at(flow->file, address, &size);

	return x86_decode(code, size, instruction);
}

static const struct place *place_at(const struct x86_flow *flow, uint64_t address)
{
	size_t number =
		GPOINTER_TO_SIZE(g_hash_table_lookup(flow->reached, GSIZE_TO_POINTER(address)));

	return number ? &g_array_index(flow->places, struct place, number - 1) : NULL;
}

static bool is_entry(const struct x86_flow *flow, uint64_t address)
{
	return g_hash_table_contains(flow->entries, GSIZE_TO_POINTER(address));
}

static bool is_branch(unsigned int opcode)
{
	return opcode >> 4 == 7 || opcode >> 4 == (X86_TWO_BYTE + 0x80) >> 4 || opcode == 0xe9 ||
	       opcode == 0xeb || (opcode >= 0xe0 && opcode <= 0xe3);
}

static bool is_computed_jump(const struct x86_instruction *instruction)
{
	return instruction->opcode == 0xff && (instruction->reg & 7) == 4;
}

static bool goes_on(const struct x86_instruction *instruction)
{
	switch (instruction->opcode) {
	case 0xc2:
	case 0xc3:
	case 0xcc:
	case 0xe9:
	case 0xeb:
	case 0xf4:
	case X86_TWO_BYTE + 0x0b:
		return false;
	default:
		return !is_computed_jump(instruction);
	}
}

static bool is_padding(const struct x86_instruction *instruction)
{
	return !instruction->opcode || instruction->opcode == 0x90 || instruction->opcode == 0xcc ||
	       instruction->opcode == X86_TWO_BYTE + 0x1f;
}

static void follow_later(struct x86_flow *flow, uint64_t address, struct x86_frame frame)
{
	struct place place = { .range.start = address, .frame = frame };

	g_array_append_val(flow->pending, place);
}

/* A call that does not return is followed by another function, which the run must not enter. */
static void follow_run(struct x86_flow *flow, struct place place)
{
	struct x86_instruction instruction;

	while (flow->places->len < MAX_INSTRUCTIONS && !place_at(flow, place.range.start) &&
	       !cfi_function_at(flow->cfi, place.range.start) &&
	       decode_at(flow, place.range.start, &instruction)) {
		uint64_t target;

		if (is_entry(flow, place.range.start) && !place.frame.is_first)
			place.frame = X86_FRAME_AT_ENTRY;
		place.range.end = place.range.start + instruction.length;
		g_array_append_val(flow->places, place);
		g_hash_table_insert(flow->reached, GSIZE_TO_POINTER(place.range.start),
				    GSIZE_TO_POINTER(flow->places->len));
		x86_frame_apply(&place.frame, &instruction);
		target = place.range.end + (uint64_t)instruction.immediate;
		if (instruction.opcode == 0xe8) {
			g_hash_table_add(flow->entries, GSIZE_TO_POINTER(target));
			follow_later(flow, target, X86_FRAME_AT_ENTRY);
			if (g_hash_table_contains(flow->never_return, GSIZE_TO_POINTER(target)))
				break;
		} else if (is_branch(instruction.opcode)) {
			follow_later(flow, target, place.frame);
		}
		if (!goes_on(&instruction) || is_entry(flow, place.range.end))
			break;
		place.range.start = place.range.end;
	}
}

void x86_flow_follow(struct x86_flow *flow, uint64_t address, struct x86_frame frame)
{
	follow_later(flow, address, frame);
	while (flow->pending->len) {
		struct place place =
			g_array_index(flow->pending, struct place, flow->pending->len - 1);

		g_array_set_size(flow->pending, flow->pending->len - 1);
		follow_run(flow, place);
	}
}

static void note_symbol(const struct elf_symbol *symbol, void *context)
{
	if (symbol->type == STT_FUNC)
		g_hash_table_add(context, GSIZE_TO_POINTER(symbol->range.start));
}

/* Functions are what is named, called, or has its address taken. */
static void find_entries(struct x86_flow *flow, struct address_range section)
{
	struct x86_instruction instruction;

	symtab_each(flow->file, SHT_DYNSYM, note_symbol, flow->entries);
	symtab_each(flow->file, SHT_SYMTAB, note_symbol, flow->entries);
	for (uint64_t at = section.start; at < section.end && decode_at(flow, at, &instruction);) {
		uint64_t target = at += instruction.length;

		if (instruction.opcode == 0xe8)
			target += (uint64_t)instruction.immediate;
		else if (instruction.opcode == 0x8d && instruction.is_pc_relative)
			target += (uint64_t)instruction.displacement;
		else
			continue;
		if (range_has(&section, target))
			g_hash_table_add(flow->entries, GSIZE_TO_POINTER(target));
	}
}

/* A function whose call is the last thing in another one cannot return. */
static void find_dead_ends(struct x86_flow *flow, struct address_range section)
{
	struct x86_instruction instruction;
	uint64_t called = 0;

	for (uint64_t at = section.start; at < section.end && decode_at(flow, at, &instruction);
	     at += instruction.length) {
		if (called && is_entry(flow, at))
			g_hash_table_add(flow->never_return, GSIZE_TO_POINTER(called));
		if (instruction.opcode == 0xe8)
			called = at + instruction.length + (uint64_t)instruction.immediate;
		else if (!is_padding(&instruction))
			called = 0;
	}
}

static void follow_entries(struct x86_flow *flow, struct address_range section)
{
	for (uint64_t at = section.start; at < section.end; at++)
		if (is_entry(flow, at))
			x86_flow_follow(flow, at, X86_FRAME_AT_ENTRY);
}

/* Whether the code begins by saving rbx, rbp or one of r12 to r15, as only a function does. */
static bool has_prologue(const struct x86_flow *flow, uint64_t address)
{
	struct x86_instruction instruction;

	for (int i = 0; i < MAX_BEFORE_PROLOGUE && decode_at(flow, address, &instruction); i++) {
		if (instruction.opcode >= 0x50 && instruction.opcode <= 0x57)
			return instruction.rm == 3 || instruction.rm == 5 || instruction.rm >= 12;
		if (!goes_on(&instruction) || instruction.opcode == 0xe8)
			break;
		address += instruction.length;
	}
	return false;
}

/* What nothing leads to is a case of the function's last `switch`, or else another function. */
void x86_flow_cover(struct x86_flow *flow, struct address_range section)
{
	struct x86_frame at_switch = X86_FRAME_AT_ENTRY;
	struct x86_instruction instruction;

	find_entries(flow, section);
	find_dead_ends(flow, section);
	follow_entries(flow, section);
	for (uint64_t at = section.start; at < section.end && decode_at(flow, at, &instruction);
	     at += instruction.length) {
		const struct address_range *known = cfi_function_at(flow->cfi, at);

		if (known || is_entry(flow, at) || (!place_at(flow, at) && has_prologue(flow, at)))
			at_switch = X86_FRAME_AT_ENTRY;
		if (known)
			instruction.length = known->end - at;
		else if (!is_padding(&instruction))
			x86_flow_follow(flow, at, at_switch);
		if (is_computed_jump(&instruction) && place_at(flow, at) &&
		    place_at(flow, at)->frame.sp != X86_FRAME_AT_ENTRY.sp)
			at_switch = place_at(flow, at)->frame;
	}
}

void x86_flow_each(struct x86_flow *flow,
		   void (*visit)(void *context, struct address_range range,
				 const struct unwind_rule *rule),
		   void *context)
{
	g_hash_table_remove_all(flow->reached);
	ranges_sort(flow->places);
	for (size_t i = 0; i < flow->places->len; i++) {
		const struct place *place = &g_array_index(flow->places, struct place, i);
		struct unwind_rule rule = x86_frame_rule(&place->frame);

		visit(context, place->range, &rule);
	}
}
