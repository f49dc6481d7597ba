#include "record/stacks/symbols/stubs.h"

#include <string.h>

#include "record/stacks/symbols/cursor.h"
#include "record/stacks/symbols/names.h"
#include "record/stacks/symbols/ranges.h"
#include "record/stacks/symbols/symtab.h"

#define MAX_WRAPPER_BYTES 256
#define ARM64_RESOLVER_BYTES 32

struct search {
	const struct elf_file *file;
	GArray *functions;
	GArray *found;
	GStringChunk *strings;
};

/* Where the instruction jumps, if it is a direct jump; else 0. */
static uint64_t jump_target(const struct elf_file *file, struct cursor code, uint64_t address)
{
	const uint8_t *start = code.at;
	uint64_t opcode;
	int64_t distance;

	if (file->header.e_machine == EM_AARCH64) {
		opcode = cursor_unsigned(&code, 4);
		if (address % 4 || opcode >> 26 != 5)
			return 0;
		return address + (uint64_t)((int64_t)(opcode << 38) >> 36);
	}
	opcode = cursor_unsigned(&code, 1);
	if (opcode == 0xe9 || (opcode == 0x0f && cursor_unsigned(&code, 1) >> 4 == 8))
		distance = cursor_signed(&code, 4);
	else if (opcode == 0xeb)
		distance = cursor_signed(&code, 1);
	else
		return 0;
	return address + (uint64_t)(code.at - start) + (uint64_t)distance;
}

/* Bytes that only look like a jump are very unlikely to lead to the start of a function. */
static void name_bodies(struct search *search, struct address_range wrapper, const char *name)
{
	size_t size;
	const uint8_t *code = elf_file_at(search->file, wrapper.start, &size);

	size = MIN(size, wrapper.end - wrapper.start);
	for (size_t i = 0; i < size && i < MAX_WRAPPER_BYTES; i++) {
		uint64_t target = jump_target(
			search->file, (struct cursor){ code + i, code + size }, wrapper.start + i);
		const struct address_range *body = ranges_find(search->functions, target);

		if (body && body->start == target && !range_has(&wrapper, target)) {
			struct elf_symbol symbol = { .range = *body, .name = name };

			g_array_append_val(search->found, symbol);
		}
	}
}

static void visit_wrapper(const struct elf_symbol *symbol, void *context)
{
	static const char *const wrappers[] = {
		"pthread_join",
		"pthread_once",
		"pthread_mutex_unlock",
		"sem_wait",
		"sem_timedwait",
		"sem_clockwait",
		"pthread_mutex_timedlock",
		"pthread_mutex_clocklock",
		"__vdso_clock_gettime",
		"__vdso_gettimeofday",
		NULL,
	};

	if (symbol->exported && g_strv_contains(wrappers, symbol->name))
		name_bodies(context, symbol->range,
			    symbol->name + (symbol->name[0] == '_' ? strlen("__vdso_") : 0));
}

/* The name of what each slot of the global offset table is filled with. */
static void read_slots(const struct elf_file *file, const char *name, GHashTable *slots)
{
	GElf_Shdr header, symbols_header;
	Elf_Data *data = elf_getdata(elf_file_section(file, name, &header), NULL);
	Elf_Scn *symbols = data ? elf_getscn(file->elf, header.sh_link) : NULL;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!gelf_getshdr(symbols, &symbols_header))
		return;
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		int index = (int)GELF_R_SYM(relocation.r_info);

		if (index && gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
			g_hash_table_insert(
				slots, GSIZE_TO_POINTER(relocation.r_offset),
				elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name));
	}
}

/* The slot that a stub jumps through, or 0: ff 25, then the distance to it. */
static uint64_t x86_slot(const uint8_t *stub, struct address_range range)
{
	const uint8_t *jump = memmem(stub, range.end - range.start - 4, "\xff\x25", 2);

	if (!jump)
		return 0;
	return range.start + (uint64_t)(jump + 6 - stub) +
	       (uint64_t)cursor_signed(&(struct cursor){ jump + 2, jump + 6 }, 4);
}

/* adrp x16, its page; ldr x17, [x16, its offset] */
static uint64_t arm64_slot(const uint8_t *stub, struct address_range range)
{
	struct cursor code = { stub, stub + (range.end - range.start) };

	for (uint64_t at = range.start; at + 8 <= range.end; at += 4) {
		uint64_t adrp = cursor_unsigned(&code, 4);
		uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

		if ((adrp & 0x9f00001f) == 0x90000010)
			return (at & ~0xfffULL) + (uint64_t)((int64_t)(pages << 43) >> 31) +
			       8 * (cursor_unsigned(&code, 4) >> 10 & 0xfff);
	}
	return 0;
}

/* On arm64, stubs that check their caller or their target are longer, and have no size given. */
static size_t stub_size(const struct elf_file *file, const GElf_Shdr *header, const Elf_Data *data)
{
	const uint8_t *bytes = data->d_buf;

	if (file->header.e_machine != EM_AARCH64)
		return header->sh_entsize == 8 ? 8 : 16;
	return data->d_size >= ARM64_RESOLVER_BYTES + 16 &&
			       memcmp(bytes + ARM64_RESOLVER_BYTES + 12, "\x20\x02\x1f\xd6", 4) != 0
		       ? 24
		       : 16;
}

static void name_stubs(struct search *search, const char *section, GHashTable *slots)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(search->file, section, &header), NULL);
	bool is_arm64 = search->file->header.e_machine == EM_AARCH64;
	size_t size;

	if (!data || !data->d_buf)
		return;
	size = stub_size(search->file, &header, data);
	for (size_t at = is_arm64 ? ARM64_RESOLVER_BYTES : 0; at + size <= data->d_size;
	     at += size) {
		const uint8_t *stub = (const uint8_t *)data->d_buf + at;
		struct elf_symbol symbol = { .range = { header.sh_addr + at,
							header.sh_addr + at + size } };
		g_autofree char *plain = NULL, *name = NULL;
		uint64_t slot = (is_arm64 ? arm64_slot : x86_slot)(stub, symbol.range);
		const char *target = g_hash_table_lookup(slots, GSIZE_TO_POINTER(slot));

		if (!target)
			continue;
		plain = name_demangled(target);
		name = g_strconcat(plain, "@plt", NULL);
		symbol.name = g_string_chunk_insert(search->strings, name);
		g_array_append_val(search->found, symbol);
	}
}

GArray *stubs_index(const struct elf_file *file, GArray *functions, GStringChunk *strings)
{
	struct search search = { file, functions,
				 g_array_new(false, false, sizeof(struct elf_symbol)), strings };

	symtab_each(file, elf_file_section(file, ".dynsym", NULL) ? SHT_DYNSYM : SHT_SYMTAB,
		    visit_wrapper, &search);
	if (file->header.e_machine == EM_X86_64 || file->header.e_machine == EM_AARCH64) {
		g_autoptr(GHashTable) slots = g_hash_table_new(NULL, NULL);

		read_slots(file, ".rela.plt", slots);
		read_slots(file, ".rela.dyn", slots);
		name_stubs(&search, ".plt", slots);
		name_stubs(&search, ".plt.sec", slots);
		name_stubs(&search, ".plt.got", slots);
	}
	ranges_sort(search.found);
	return search.found;
}
