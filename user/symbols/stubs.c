#include "symbols/stubs.h"

#include <string.h>

#include "symbols/cursor.h"
#include "symbols/names.h"
#include "symbols/ranges.h"
#include "symbols/symtab.h"

#define MAX_WRAPPER_BYTES 256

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

/* Each stub jumps through its slot: ff 25, then the distance to it. */
static void name_stubs(struct search *search, const char *section, GHashTable *slots)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(search->file, section, &header), NULL);
	size_t size = data && header.sh_entsize == 8 ? 8 : 16;

	for (size_t at = 0; data && data->d_buf && at + size <= data->d_size; at += size) {
		const uint8_t *stub = (const uint8_t *)data->d_buf + at;
		const uint8_t *jump = memmem(stub, size - 4, "\xff\x25", 2);
		struct elf_symbol symbol = { .range = { header.sh_addr + at,
							header.sh_addr + at + size } };
		g_autofree char *plain = NULL, *name = NULL;
		const char *target = NULL;

		if (jump) {
			struct cursor code = { jump + 2, jump + 6 };
			uint64_t slot = symbol.range.start + (uint64_t)(code.end - stub) +
					(uint64_t)cursor_signed(&code, 4);

			target = g_hash_table_lookup(slots, GSIZE_TO_POINTER(slot));
		}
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
	if (file->header.e_machine == EM_X86_64) {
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
