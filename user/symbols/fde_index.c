#include "symbols/fde_index.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/cursor.h"
#include "symbols/ranges.h"

struct frame_section {
	const struct elf_file *file;
	Elf_Data *data;
	uint64_t address;
	bool is_eh_frame;
};

static uint64_t read_encoded(const struct frame_section *section, struct cursor *cursor,
			     uint8_t encoding)
{
	static const uint8_t sizes[8] = {
		[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8
	};
	size_t word = section->file->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	size_t size = sizes[encoding & 7] ?: word;
	uint64_t base = 0;

	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		base = section->address + (uint64_t)(cursor->at - (uint8_t *)section->data->d_buf);
	if ((encoding & 7) == DW_EH_PE_uleb128)
		return base + cursor_leb128(cursor);
	if (encoding & DW_EH_PE_signed)
		return base + (uint64_t)cursor_signed(cursor, size);
	return base + cursor_unsigned(cursor, size);
}

/* How the FDEs of the CIE at that offset write their addresses. */
static uint8_t address_encoding(const struct frame_section *section, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	struct cursor cursor;
	Dwarf_Off next;

	if (dwarf_next_cfi(section->file->header.e_ident, section->data, section->is_eh_frame,
			   offset, &next, &entry) ||
	    !dwarf_cfi_cie_p(&entry) || entry.cie.augmentation[0] != 'z')
		return DW_EH_PE_absptr;
	cursor.at = entry.cie.augmentation_data;
	cursor.end = cursor.at + entry.cie.augmentation_data_size;
	for (const char *letter = entry.cie.augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_unsigned(&cursor, 1);
		if (*letter == 'L')
			cursor_unsigned(&cursor, 1);
		if (*letter == 'P')
			read_encoded(section, &cursor, cursor_unsigned(&cursor, 1));
	}
	return DW_EH_PE_absptr;
}

static GArray *index_section(const struct frame_section *section)
{
	GArray *index = g_array_new(false, false, sizeof(struct address_range));
	struct address_range code = elf_file_extent(section->file, PF_X);
	Dwarf_Off cie = (Dwarf_Off)-1, next;
	uint8_t encoding = 0;

	if (!section->data || !section->data->d_buf)
		return index;
	for (Dwarf_Off offset = 0;; offset = next) {
		struct address_range range;
		Dwarf_CFI_Entry entry;
		struct cursor cursor;

		if (dwarf_next_cfi(section->file->header.e_ident, section->data,
				   section->is_eh_frame, offset, &next, &entry))
			break;
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie) {
			cie = entry.fde.CIE_pointer;
			encoding = address_encoding(section, cie);
		}
		cursor = (struct cursor){ entry.fde.start, entry.fde.end };
		range.start = read_encoded(section, &cursor, encoding);
		range.end = range.start + read_encoded(section, &cursor, encoding & 0x0f);
		/* The linker leaves the entries of discarded functions, at address 0. */
		if (range.start && range.end > range.start && range_has(&code, range.start))
			g_array_append_val(index, range);
	}
	ranges_sort(index);
	return index;
}

/* Without section headers, the segment that the C++ runtime uses leads to it. */
static void find_by_segment(struct frame_section *section)
{
	const struct elf_file *file = section->file;
	const GElf_Phdr *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
	struct cursor cursor = { 0 };
	const uint8_t *bytes;
	size_t size = 0;

	if (segment)
		cursor.at = elf_file_at(file, segment->p_vaddr, &size);
	if (size < 8 || cursor.at[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;
	cursor = (struct cursor){ cursor.at + 4, cursor.at + 8 };
	section->address = segment->p_vaddr + 4 + (uint64_t)cursor_signed(&cursor, 4);
	bytes = elf_file_at(file, section->address, &size);
	if (bytes)
		section->data =
			elf_getdata_rawchunk(file->elf, bytes - file->bytes, size, ELF_T_BYTE);
}

GArray *fde_index_of_eh_frame(const struct elf_file *file)
{
	struct frame_section section = { .file = file, .is_eh_frame = true };
	GElf_Shdr header;
	Elf_Scn *found = elf_file_section(file, ".eh_frame", &header);

	if (found) {
		section.data = elf_rawdata(found, NULL);
		section.address = header.sh_addr;
	} else {
		find_by_segment(&section);
	}
	return index_section(&section);
}

Elf_Scn *fde_debug_frame_section(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_frame", NULL)
		       ?: elf_file_section(file, ".zdebug_frame", NULL);
}

GArray *fde_index_of_debug_frame(const struct elf_file *file)
{
	const struct frame_section section = {
		.file = file,
		.data = elf_getdata(fde_debug_frame_section(file), NULL),
	};

	return index_section(&section);
}
