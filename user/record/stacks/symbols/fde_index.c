#include "record/stacks/symbols/fde_index.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "record/stacks/symbols/ranges.h"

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

static bool read_entry(const struct frame_section *section, Dwarf_Off offset, Dwarf_Off *next,
		       Dwarf_CFI_Entry *entry)
{
	return !dwarf_next_cfi(section->file->header.e_ident, section->data, section->is_eh_frame,
			       offset, next, entry);
}

static bool read_cie(const struct frame_section *section, Dwarf_Off offset, Dwarf_CFI_Entry *entry)
{
	Dwarf_Off next;

	return read_entry(section, offset, &next, entry) && dwarf_cfi_cie_p(entry);
}

/* How the CIE's FDEs write their addresses. */
static uint8_t address_encoding(const struct frame_section *section, const Dwarf_CIE *cie)
{
	struct cursor cursor = { cie->augmentation_data, cie->augmentation_data };

	if (cie->augmentation[0] != 'z')
		return DW_EH_PE_absptr;
	cursor.end += cie->augmentation_data_size;
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			return cursor_unsigned(&cursor, 1);
		if (*letter == 'L')
			cursor_unsigned(&cursor, 1);
		if (*letter == 'P')
			read_encoded(section, &cursor, cursor_unsigned(&cursor, 1));
	}
	return DW_EH_PE_absptr;
}

static struct address_range read_range(const struct frame_section *section, struct cursor *cursor,
				       uint8_t encoding)
{
	uint64_t start = read_encoded(section, cursor, encoding);

	return (struct address_range){ start,
				       start + read_encoded(section, cursor, encoding & 0x0f) };
}

GArray *fde_index(const struct frame_section *section)
{
	GArray *index = g_array_new(false, false, sizeof(struct fde));
	Dwarf_Off cie_offset = (Dwarf_Off)-1, next;
	Dwarf_CFI_Entry entry, cie;
	struct address_range code;
	uint8_t encoding = 0;

	if (!section->data || !section->data->d_buf)
		return index;
	code = elf_file_extent(section->file, PF_X);
	for (struct fde fde = { 0 }; read_entry(section, fde.offset, &next, &entry);
	     fde.offset = next) {
		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != cie_offset) {
			cie_offset = entry.fde.CIE_pointer;
			encoding = read_cie(section, cie_offset, &cie)
					   ? address_encoding(section, &cie.cie)
					   : DW_EH_PE_absptr;
		}
		fde.range = read_range(section, &(struct cursor){ entry.fde.start, entry.fde.end },
				       encoding);
		/* The linker leaves the entries of discarded functions, at address 0. */
		if (fde.range.start && fde.range.end > fde.range.start &&
		    range_has(&code, fde.range.start))
			g_array_append_val(index, fde);
	}
	ranges_sort(index);
	return index;
}

bool fde_read_program(const struct frame_section *section, const struct fde *fde,
		      struct fde_program *program)
{
	Dwarf_CFI_Entry entry, parent;
	const Dwarf_CIE *cie = &parent.cie;
	uint64_t extra = 0;
	Dwarf_Off next;

	if (!read_entry(section, fde->offset, &next, &entry) || dwarf_cfi_cie_p(&entry) ||
	    !read_cie(section, entry.fde.CIE_pointer, &parent) ||
	    (cie->augmentation[0] && cie->augmentation[0] != 'z'))
		return false;
	*program = (struct fde_program){
		.initial = { cie->initial_instructions, cie->initial_instructions_end },
		.own = { entry.fde.start, entry.fde.end },
		.code_factor = cie->code_alignment_factor,
		.data_factor = cie->data_alignment_factor,
		.return_column = cie->return_address_register,
		.is_signal = strchr(cie->augmentation, 'S'),
	};
	read_range(section, &program->own, address_encoding(section, cie));
	if (cie->augmentation[0])
		extra = cursor_leb128(&program->own);
	if (extra > (uint64_t)(program->own.end - program->own.at))
		return false;
	program->own.at += extra;
	return true;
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

struct frame_section frame_section_eh(const struct elf_file *file)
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
	return section;
}

GArray *fde_index_of_eh_frame(const struct elf_file *file)
{
	const struct frame_section section = frame_section_eh(file);

	return fde_index(&section);
}

Elf_Scn *fde_debug_frame_section(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_frame", NULL)
		       ?: elf_file_section(file, ".zdebug_frame", NULL);
}

struct frame_section frame_section_debug(const struct elf_file *file)
{
	return (struct frame_section){ .file = file,
				       .data = elf_getdata(fde_debug_frame_section(file), NULL) };
}
