#include "record/stacks/unwind/x86_flow.h"

#include "record/stacks/symbols/ranges.h"
#include "record/stacks/symbols/symtab.h"

#define MAX_INSTRUCTIONS (1 << 20)
#define MAX_BEFORE_PROLOGUE 4

struct place {
	struct address_range range;
	struct x86_frame frame; /* before the instruction */
	bool is_computed_jump;
};

struct call {
	uint64_t callee, next;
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

/* A byte that starts no instruction is given as a ud2 of its own, which a sweep can step over. */
static bool decode_at(const struct x86_flow *flow, uint64_t address,
		      struct x86_instruction *instruction)
{
	size_t size;
	const uint8_t *code = elf_file_at(flow->file, address, &size);

	if (size && !x86_decode(code, size, instruction))
		instruction->decoded =
			(ZydisDecodedInstruction){ .mnemonic = ZYDIS_MNEMONIC_UD2, .length = 1 };
	return size;
}

static const struct place *place_at(const struct x86_flow *flow, uint64_t address)
{
	size_t number =
		GPOINTER_TO_SIZE(g_hash_table_lookup(flow->reached, GSIZE_TO_POINTER(address)));

	return number ? &g_array_index(flow->places, struct place, number - 1) : NULL;
}

static bool has_room(const struct x86_flow *flow)
{
	return flow->places->len < MAX_INSTRUCTIONS;
}

static bool is_entry(const struct x86_flow *flow, uint64_t address)
{
	return g_hash_table_contains(flow->entries, GSIZE_TO_POINTER(address));
}

/* What the direct call at `address` calls. 0 for any other instruction. */
static uint64_t callee_of(const ZydisDecodedInstruction *decoded, uint64_t address)
{
	return decoded->mnemonic == ZYDIS_MNEMONIC_CALL ? x86_target(decoded, address) : 0;
}

static bool is_computed_jump(const ZydisDecodedInstruction *decoded)
{
	return decoded->mnemonic == ZYDIS_MNEMONIC_JMP && !decoded->raw.imm[0].is_relative;
}

static bool goes_on(const ZydisDecodedInstruction *decoded)
{
	const ZydisMnemonic name = decoded->mnemonic;

	return name != ZYDIS_MNEMONIC_RET && name != ZYDIS_MNEMONIC_JMP &&
	       name != ZYDIS_MNEMONIC_INT3 && name != ZYDIS_MNEMONIC_HLT &&
	       name != ZYDIS_MNEMONIC_UD2;
}

/* Zero bytes decode as an `add`. */
static bool is_padding(const ZydisDecodedInstruction *decoded)
{
	return decoded->mnemonic == ZYDIS_MNEMONIC_NOP ||
	       decoded->mnemonic == ZYDIS_MNEMONIC_INT3 ||
	       (decoded->mnemonic == ZYDIS_MNEMONIC_ADD && !decoded->opcode);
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
	const ZydisDecodedInstruction *decoded = &instruction.decoded;

	while (has_room(flow) && !place_at(flow, place.range.start) &&
	       !cfi_function_at(flow->cfi, place.range.start) &&
	       decode_at(flow, place.range.start, &instruction)) {
		uint64_t target = x86_target(decoded, place.range.start);

		if (is_entry(flow, place.range.start) && !place.frame.is_first)
			place.frame = X86_FRAME_AT_ENTRY;
		place.range.end = place.range.start + decoded->length;
		place.is_computed_jump = is_computed_jump(decoded);
		g_array_append_val(flow->places, place);
		g_hash_table_insert(flow->reached, GSIZE_TO_POINTER(place.range.start),
				    GSIZE_TO_POINTER(flow->places->len));
		x86_frame_apply(&place.frame, &instruction);
		if (callee_of(decoded, place.range.start)) {
			g_hash_table_add(flow->entries, GSIZE_TO_POINTER(target));
			follow_later(flow, target, X86_FRAME_AT_ENTRY);
			if (g_hash_table_contains(flow->never_return, GSIZE_TO_POINTER(target)))
				break;
		} else if (target) {
			follow_later(flow, target, place.frame);
		}
		if (!goes_on(decoded) || is_entry(flow, place.range.end))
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

/* Functions are what is named, called, or has its address taken. Returns the direct calls. */
static GArray *find_entries(struct x86_flow *flow, struct address_range section)
{
	GArray *calls = g_array_new(false, false, sizeof(struct call));
	struct x86_instruction instruction;
	const ZydisDecodedInstruction *decoded = &instruction.decoded;

	symtab_each(flow->file, SHT_DYNSYM, note_symbol, flow->entries);
	symtab_each(flow->file, SHT_SYMTAB, note_symbol, flow->entries);
	for (uint64_t at = section.start; at < section.end && decode_at(flow, at, &instruction);
	     at += decoded->length) {
		struct call call = { callee_of(decoded, at), at + decoded->length };
		uint64_t target = call.callee;

		if (call.callee)
			g_array_append_val(calls, call);
		else if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA &&
			 decoded->attributes & ZYDIS_ATTRIB_IS_RELATIVE)
			target = at + decoded->length + (uint64_t)decoded->raw.disp.value;
		if (range_has(&section, target))
			g_hash_table_add(flow->entries, GSIZE_TO_POINTER(target));
	}
	return calls;
}

/* A function whose call is the last thing in another one cannot return. */
static void find_dead_ends(struct x86_flow *flow, const GArray *calls, uint64_t end)
{
	for (guint i = 0; i < calls->len; i++) {
		const struct call *call = &g_array_index(calls, struct call, i);
		struct x86_instruction instruction;
		uint64_t at = call->next;

		while (at < end && !is_entry(flow, at) && decode_at(flow, at, &instruction) &&
		       is_padding(&instruction.decoded))
			at += instruction.decoded.length;
		if (is_entry(flow, at))
			g_hash_table_add(flow->never_return, GSIZE_TO_POINTER(call->callee));
	}
}

static void follow_entries(struct x86_flow *flow, struct address_range section)
{
	for (uint64_t at = section.start; at < section.end && has_room(flow); at++)
		if (is_entry(flow, at))
			x86_flow_follow(flow, at, X86_FRAME_AT_ENTRY);
}

/* Whether the code begins by saving rbx, rbp or one of r12 to r15, as only a function does. */
static bool has_prologue(const struct x86_flow *flow, uint64_t address)
{
	struct x86_instruction instruction;
	const ZydisDecodedInstruction *decoded = &instruction.decoded;

	for (int i = 0; i < MAX_BEFORE_PROLOGUE && decode_at(flow, address, &instruction); i++) {
		if (decoded->mnemonic == ZYDIS_MNEMONIC_PUSH && decoded->opcode >> 3 == 0x50 >> 3) {
			unsigned int pushed = (decoded->opcode & 7) | decoded->raw.rex.B << 3;

			return pushed == 3 || pushed == 5 || pushed >= 12;
		}
		if (!goes_on(decoded) || callee_of(decoded, address))
			break;
		address += decoded->length;
	}
	return false;
}

/* What nothing leads to is a case of the function's last `switch`, or else another function. */
void x86_flow_cover(struct x86_flow *flow, struct address_range section)
{
	g_autoptr(GArray) calls = find_entries(flow, section);
	struct x86_frame at_switch = X86_FRAME_AT_ENTRY;

	find_dead_ends(flow, calls, section.end);
	follow_entries(flow, section);
	for (uint64_t at = section.start; at < section.end && has_room(flow);) {
		const struct address_range *known = cfi_function_at(flow->cfi, at);
		const struct place *place = place_at(flow, at);
		struct x86_instruction instruction;

		if (known || is_entry(flow, at) || (!place && has_prologue(flow, at)))
			at_switch = X86_FRAME_AT_ENTRY;
		if (known) {
			at = known->end;
		} else if (place) {
			if (place->is_computed_jump && place->frame.sp != X86_FRAME_AT_ENTRY.sp)
				at_switch = place->frame;
			at = place->range.end;
		} else if (!decode_at(flow, at, &instruction)) {
			break;
		} else if (is_padding(&instruction.decoded)) {
			at += instruction.decoded.length;
		} else {
			x86_flow_follow(flow, at, at_switch); /* the next round finds its place */
		}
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
