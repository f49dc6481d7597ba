#include "record/stacks/unwind/gaps.h"

#include <string.h>

#include "record/stacks/symbols/ranges.h"
#include "record/stacks/symbols/symtab.h"
#include "record/stacks/unwind/go_rules.h"
#if !UNWIND_ARM64
#include "record/stacks/unwind/x86_flow.h"
#endif

#define PLT_ENTRY_BYTES 16
#define MAX_PATTERN_BYTES 32
#define MAX_CONSTRUCTORS 4096
#define ARM64_ENTRY_BYTES 64
#define ARM64_RESOLVER_BYTES 208

struct inferred {
	struct address_range range;
	struct unwind_rule rule;
};

struct gaps {
	const struct elf_file *file;
	GArray *inferred;
	struct go_table *go;
};

/* Code that is recognised by its bytes. The rule starts `before` bytes earlier. */
struct pattern {
	const char *bytes;
	size_t size;
	size_t before, covered;
	struct unwind_rule (*rule)(void);
};

#define BYTES(text) text, sizeof(text) - 1
/* What a function started by glibc's makecontext returns to. */
#define X86_CONTEXT_START "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"

#if !UNWIND_ARM64
static struct unwind_rule rule_after_clone(void)
{
	struct unwind_rule rule = rule_frameless(0);

	rule.kind = RULE_CLONE;
	return rule;
}
#endif

static struct unwind_rule rule_context_start(void)
{
	return (struct unwind_rule){ .kind = RULE_END, .entered_by_return = true };
}

static const struct pattern patterns[] = {
#if UNWIND_ARM64
	/* mov x8, #139 (rt_sigreturn); svc #0 */
	{ BYTES("\x68\x11\x80\xd2\x01\x00\x00\xd4"), 1, 10, rule_signal_return },
	/* What a function started by makecontext returns to: nop or bti c; mov x0, x19 */
	{ BYTES("\x1f\x20\x03\xd5\xe0\x03\x13\xaa"), 1, 1, rule_context_start },
	{ BYTES("\x5f\x24\x03\xd5\xe0\x03\x13\xaa"), 1, 1, rule_context_start },
#else
	/* mov $15, %rax (rt_sigreturn); syscall */
	{ BYTES("\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"), 1, 10, rule_signal_return },
	/* glibc's clone and clone3: syscall; test %rax, %rax; jl; jz; ret */
	{ BYTES("\x0f\x05\x48\x85\xc0\x7c"), 0, 10, rule_after_clone },
	/* musl's: syscall; test %eax, %eax; jnz; xor %ebp, %ebp */
	{ BYTES("\x0f\x05\x85\xc0\x75\x0f\x31\xed"), 0, 6, rule_after_clone },
	{ BYTES(X86_CONTEXT_START), 5, 5, rule_context_start },
#endif
};

static void add_rule(void *context, struct address_range range, const struct unwind_rule *rule)
{
	GArray *all = context;
	struct inferred added = { range, *rule };
	struct inferred *last =
		all->len ? &g_array_index(all, struct inferred, all->len - 1) : NULL;

	if (last && last->range.end == range.start && !memcmp(&last->rule, rule, sizeof(*rule)))
		last->range.end = range.end;
	else if (range.end > range.start)
		g_array_append_val(all, added);
}

static void add_span(struct gaps *gaps, uint64_t start, uint64_t end, struct unwind_rule rule)
{
	add_rule(gaps->inferred, (struct address_range){ start, end }, &rule);
}

static struct address_range section_range(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	if (!elf_file_section(file, name, &header))
		return (struct address_range){ 0 };
	return (struct address_range){ header.sh_addr, header.sh_addr + header.sh_size };
}

static bool has_bytes(const struct elf_file *file, uint64_t address, const char *bytes, size_t size)
{
	size_t available;
	const uint8_t *code = elf_file_at(file, address, &available);

	return available >= size && !memcmp(code, bytes, size);
}

/* The first entry pushes a word and calls the resolver; each of the others may push one too. */
static void add_lazy_stubs(struct gaps *gaps, struct address_range plt)
{
	struct unwind_rule entries = rule_frameless(0);
	uint64_t first = plt.start + PLT_ENTRY_BYTES;

	entries.kind = RULE_PLT;
	entries.plt_pushed = has_bytes(gaps->file, first, BYTES("\xf3\x0f\x1e\xfa")) ? 9 : 11;
	add_span(gaps, plt.start, plt.start + 6, rule_frameless(8));
	add_span(gaps, plt.start + 6, first, rule_frameless(16));
	add_span(gaps, first, plt.end, entries);
}

static void add_stubs(struct gaps *gaps)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		struct address_range stubs = section_range(gaps->file, names[i]);

		if (!stubs.end)
			continue;
		if (!UNWIND_ARM64 && has_bytes(gaps->file, stubs.start, BYTES("\xff\x35"))) {
			add_lazy_stubs(gaps, stubs);
		} else if (UNWIND_ARM64 &&
			   has_bytes(gaps->file, stubs.start, BYTES("\xf0\x7b\xbf\xa9"))) {
			add_span(gaps, stubs.start, stubs.start + 4, rule_frameless(0));
			add_span(gaps, stubs.start + 4, stubs.start + 32, rule_frameless(16));
			add_span(gaps, stubs.start + 32, stubs.end, rule_frameless(0));
		} else {
			add_span(gaps, stubs.start, stubs.end, rule_frameless(0));
		}
	}
}

/* musl is built without unwind tables. It is known by its entry point. */
static bool holds_musl(const struct elf_file *file)
{
	return !elf_file_segment(file, PT_INTERP) &&
	       has_bytes(file, file->header.e_entry, BYTES("\x48\x31\xed\x48\x89\xe7\x48\x8d\x35"));
}

/* In old releases, its entry point is the start of its code. */
static bool is_glibcs_loader(const struct elf_file *file)
{
	return elf_file_has_string(file, ".dynstr", "_r_debug") &&
	       !elf_file_has_string(file, ".dynstr", "libc.so.6");
}

/* Old linkers gave a library the start of its code as an entry point. */
static bool can_be_run(const struct elf_file *file)
{
	return file->header.e_entry &&
	       (file->header.e_type == ET_EXEC || elf_file_segment(file, PT_INTERP) ||
		file->header.e_entry != section_range(file, ".text").start || holds_musl(file) ||
		is_glibcs_loader(file));
}

#if !UNWIND_ARM64
/* lld leaves the addresses to the relocations; other linkers write them in place too. */
static void follow_constructors(const struct elf_file *file, struct x86_flow *flow,
				const char *name)
{
	Elf_Data *relocations = elf_getdata(elf_file_section(file, ".rela.dyn", NULL), NULL);
	struct address_range array = section_range(file, name);
	bool relocated = false;
	GElf_Rela relocation;
	struct cursor cursor;
	size_t size;

	cursor.at = elf_file_at(file, array.start, &size);
	if (!cursor.at)
		return;
	cursor.end = cursor.at + MIN(MIN(size, array.end - array.start), 8 * MAX_CONSTRUCTORS);
	while (cursor_has_more(&cursor)) {
		uint64_t function = cursor_unsigned(&cursor, 8);

		relocated |= !function;
		if (function)
			x86_flow_follow(flow, function, X86_FRAME_AT_ENTRY);
	}
	for (int i = 0; relocated && relocations && gelf_getrela(relocations, i, &relocation); i++)
		if (range_has(&array, relocation.r_offset) && relocation.r_addend)
			x86_flow_follow(flow, (uint64_t)relocation.r_addend, X86_FRAME_AT_ENTRY);
}

static void follow_function(const struct elf_symbol *symbol, void *flow)
{
	if (symbol->type == STT_FUNC)
		x86_flow_follow(flow, symbol->range.start, X86_FRAME_AT_ENTRY);
}

/* The JVM and GMP, which compilers use, have plain functions in assembly that are often hot. */
static bool has_plain_assembly(const struct elf_file *file)
{
	return elf_file_has_string(file, ".dynstr", "JNI_CreateJavaVM") ||
	       elf_file_has_string(file, ".dynstr", "__gmpn_addmul_1");
}

static void add_start_up_code(struct gaps *gaps, const struct cfi *cfi)
{
	static const char *const sections[] = { ".init", ".fini" };
	const struct elf_file *file = gaps->file;
	struct x86_flow *flow = x86_flow_new(file, cfi);

	if (can_be_run(file) && !gaps->go)
		x86_flow_follow(flow, file->header.e_entry, (struct x86_frame){ .is_first = true });
	if (has_plain_assembly(file)) {
		symtab_each(file, SHT_DYNSYM, follow_function, flow);
		symtab_each(file, SHT_SYMTAB, follow_function, flow);
	}
	if (holds_musl(file))
		x86_flow_cover(flow, section_range(file, ".text"));
	for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
		if (section_range(file, sections[i]).end)
			x86_flow_follow(flow, section_range(file, sections[i]).start,
					X86_FRAME_AT_ENTRY);
	if (!gaps->go) {
		follow_constructors(file, flow, ".init_array");
		follow_constructors(file, flow, ".fini_array");
	}
	x86_flow_each(flow, add_rule, gaps->inferred);
	x86_flow_free(flow);
}
#else
/* _init and _fini: a hint; stp x29, x30, [sp, -16]!; and at the end ldp, maybe a hint, and ret. */
static void add_arm64_section(struct gaps *gaps, struct address_range code)
{
	int32_t pushed = 0;

	for (uint64_t at = code.start; at < MIN(code.end, code.start + ARM64_ENTRY_BYTES);
	     at += 4) {
		struct unwind_rule rule = rule_frameless(pushed);

		if (pushed) {
			rule.fp = value_load(UNWIND_CFA, -16);
			rule.pc = value_load(UNWIND_CFA, -8);
		}
		add_span(gaps, at, at + 4, rule);
		if (has_bytes(gaps->file, at, BYTES("\xfd\x7b\xbf\xa9")))
			pushed = 16;
		else if (has_bytes(gaps->file, at, BYTES("\xfd\x7b\xc1\xa8")))
			pushed = 0;
	}
}

/* A call; adding to sp; or a load or store, single or paired, that writes its base sp back. */
static bool arm64_needs_frame(uint32_t instruction)
{
	bool is_based_on_sp = (instruction >> 5 & 31) == 31;

	return (instruction & 0xfc000000) == 0x94000000 ||
	       (instruction & 0xfffff000) == 0xd63f0000 ||
	       (instruction & 0xbf80001f) == 0x9100001f ||
	       (is_based_on_sp && ((instruction & 0x3a800000) == 0x28800000 ||
				   (instruction & 0x3b200400) == 0x38000400));
}

static void add_arm64_leaf(const struct elf_symbol *symbol, void *context)
{
	struct gaps *gaps = context;
	size_t size, length = symbol->range.end - symbol->range.start;
	struct cursor code = { .at = elf_file_at(gaps->file, symbol->range.start, &size) };

	if (symbol->type != STT_FUNC || !code.at || size < length ||
	    strstr(symbol->name, "sigreturn"))
		return;
	for (code.end = code.at + length; cursor_has_more(&code);) {
		if (arm64_needs_frame((uint32_t)cursor_unsigned(&code, 4)))
			return;
	}
	add_span(gaps, symbol->range.start, symbol->range.end, rule_frameless(0));
}

static void add_start_up_code(struct gaps *gaps, G_GNUC_UNUSED const struct cfi *cfi)
{
	uint64_t entry = gaps->file->header.e_entry;

	/* The vDSO is built without unwind tables, and its clocks are leaves. */
	if (elf_file_has_string(gaps->file, ".dynstr", "__kernel_clock_gettime"))
		symtab_each(gaps->file, SHT_DYNSYM, add_arm64_leaf, gaps);
	if (can_be_run(gaps->file) && !gaps->go)
		add_span(gaps, entry, entry + ARM64_ENTRY_BYTES, rule_end());
	add_arm64_section(gaps, section_range(gaps->file, ".init"));
	add_arm64_section(gaps, section_range(gaps->file, ".fini"));
}
#endif

static void widen_to_builtin(const struct elf_symbol *symbol, void *context)
{
	struct address_range *builtins = context;

	if (g_str_has_prefix(symbol->name, "Builtins_")) {
		builtins->start = MIN(builtins->start, symbol->range.start);
		builtins->end = MAX(builtins->end, MAX(symbol->range.end, symbol->range.start + 1));
	}
}

/* They are generated as its JIT code is, with frame pointers, and lie together between FDEs. */
static void add_v8_builtins(struct gaps *gaps, struct cfi *cfi)
{
	struct address_range builtins = { UINT64_MAX, 0 };
	struct unwind_rule unused;

	symtab_each(gaps->file, SHT_DYNSYM, widen_to_builtin, &builtins);
	if (!builtins.end)
		symtab_each(gaps->file, SHT_SYMTAB, widen_to_builtin, &builtins);
	if (builtins.end && !cfi_rule_at(cfi, builtins.end - 1, &unused, &builtins.end))
		add_span(gaps, builtins.start, builtins.end, rule_frame_pointer());
}

struct gaps *gaps_new(const struct elf_file *file, struct cfi *cfi)
{
	struct gaps *gaps = g_new(struct gaps, 1);

	gaps->file = file;
	gaps->inferred = g_array_new(false, false, sizeof(struct inferred));
	gaps->go = go_table_open(file);
	add_start_up_code(gaps, cfi);
	add_stubs(gaps);
	add_v8_builtins(gaps, cfi);
	ranges_sort(gaps->inferred);
	return gaps;
}

void gaps_free(struct gaps *gaps)
{
	g_array_unref(gaps->inferred);
	g_free(gaps->go);
	g_free(gaps);
}

/* Whether the pattern covers the address. Lowers *end to where it stops, or next starts. */
static bool match_pattern(const struct elf_file *file, const struct pattern *pattern,
			  uint64_t address, uint64_t *end)
{
	uint64_t from = address + pattern->before + 1 - pattern->covered;
	const uint8_t *code, *found;
	uint64_t start;
	size_t size;

	code = elf_file_at(file, from, &size);
	if (!code)
		code = elf_file_at(file, from = address, &size);
	found = code ? memmem(code, MIN(size, *end - from + MAX_PATTERN_BYTES), pattern->bytes,
			      pattern->size)
		     : NULL;
	if (!found)
		return false;
	start = from + (uint64_t)(found - code) - pattern->before;
	*end = MIN(*end, start <= address ? start + pattern->covered : start);
	return start <= address;
}

struct unwind_rule gaps_rule_at(const struct gaps *gaps, uint64_t address, uint64_t *end)
{
	const struct inferred *inferred = ranges_find(gaps->inferred, address);
	size_t next = ranges_count_up_to(gaps->inferred, address);
	struct unwind_rule rule = { .kind = RULE_NONE };

	*end = MIN(*end, address + UNWIND_CHUNK_BYTES);
	if (next < gaps->inferred->len)
		*end = MIN(*end, g_array_index(gaps->inferred, struct inferred, next).range.start);
	if (inferred) {
		*end = MIN(*end, inferred->range.end);
		rule = inferred->rule;
	} else if (gaps->go) {
		rule = go_rule_at(gaps->go, gaps->file, address, end);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
		if (match_pattern(gaps->file, &patterns[i], address, end))
			return patterns[i].rule();
	return rule;
}

/* On arm64, glibc describes the code after clone as the parent's, though the child runs it too. */
static void correct_arm64_clone(const struct gaps *gaps, uint64_t address, struct unwind_rule *rule,
				uint64_t *end)
{
	/* mov x8, #220 (clone) or #435 (clone3); svc #0; cmp x0, #0; then a branch */
	static const struct pattern calls[] = {
		{ BYTES("\x88\x1b\x80\xd2\x01\x00\x00\xd4\x1f\x00\x00\xf1"), 0, 16, NULL },
		{ BYTES("\x68\x36\x80\xd2\x01\x00\x00\xd4\x1f\x00\x00\xf1"), 0, 16, NULL },
	};

	if (rule->pc.how != VALUE_SUM)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (match_pattern(gaps->file, &calls[i], address, end))
			rule->kind = RULE_CLONE;
}

/* It also leaves the 16 bytes that the PLT has pushed out of the lazy resolver's frame. */
static void correct_arm64_resolver(const struct gaps *gaps, uint64_t address,
				   struct unwind_rule *rule, uint64_t *end)
{
	/* nop or bti c; stp x8, x9, [sp, #-208]! */
	static const struct pattern entries[] = {
		{ BYTES("\x1f\x20\x03\xd5\xe8\x27\xb3\xa9"), 0, 4, NULL },
		{ BYTES("\x5f\x24\x03\xd5\xe8\x27\xb3\xa9"), 0, 4, NULL },
	};

	if (rule->cfa.base != UNWIND_SP)
		return;
	/* No other function keeps its return address in its caller's frame. */
	if (rule->pc.how == VALUE_LOAD && rule->pc.base == UNWIND_CFA && rule->pc.offset == 8 &&
	    rule->cfa.offset <= ARM64_RESOLVER_BYTES) {
		rule->cfa.offset += 16;
		rule->pc.offset -= 16;
	} else if (rule->pc.how == VALUE_SUM && !rule->cfa.offset) {
		for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
			if (match_pattern(gaps->file, &entries[i], address, end))
				rule->cfa.offset = 16;
	}
}

/* On x86, it gives the end of a context a caller. */
static void correct_x86(const struct gaps *gaps, uint64_t address, struct unwind_rule *rule,
			uint64_t *end)
{
	static const struct pattern context_start = { BYTES(X86_CONTEXT_START), 0, 26, NULL };

	if (rule->cfa.offset == 8 && match_pattern(gaps->file, &context_start, address, end))
		*rule = rule_end();
}

void gaps_correct(const struct gaps *gaps, uint64_t address, struct unwind_rule *rule,
		  uint64_t *end)
{
	if (rule->kind != RULE_PLAIN)
		return;
	if (UNWIND_ARM64) {
		correct_arm64_resolver(gaps, address, rule, end);
		correct_arm64_clone(gaps, address, rule, end);
	} else {
		correct_x86(gaps, address, rule, end);
	}
}
