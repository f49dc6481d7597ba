/* An ELF file, mapped for reading. Each is for one thread at a time. */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_file {
	Elf *elf;
	int fd;
	uint64_t base; /* where it starts in that file, which mostly is 0 */
	void *mapped;  /* if it is not */
	size_t mapped_bytes;
	GElf_Ehdr header;
	const uint8_t *bytes;
	size_t size;
	GElf_Phdr *segments;
	size_t segment_count;
};

struct address_range {
	uint64_t start, end;
};

static inline bool range_has(const struct address_range *range, uint64_t address)
{
	return address >= range->start && address < range->end;
}

/* Takes the descriptor, also when it fails. NULL if fd is negative or the file is not ELF. */
struct elf_file *elf_file_take(int fd);
/* The same for an image that starts at `base`, a multiple of the page size. */
struct elf_file *elf_file_take_at(int fd, uint64_t base);
struct elf_file *elf_file_open(const char *path);
struct elf_file *elf_file_of_bytes(const void *bytes, size_t size);
/* The same file, for another thread. */
struct elf_file *elf_file_again(const struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* NULL if there is no such section with contents. `header` may be NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);
/* From the first to the last loaded segment that has the flag, such as PF_X. */
struct address_range elf_file_extent(const struct elf_file *file, uint32_t flag);

/* The file's bytes at an address, and how many follow in that segment; NULL if there are none. */
const uint8_t *elf_file_at(const struct elf_file *file, uint64_t address, size_t *available);

/* In hexadecimal, for the caller to free; NULL if there is none. */
char *elf_file_build_id(const struct elf_file *file);
char *hexadecimal(const uint8_t *bytes, size_t size);

/* Whether a table of strings has one that ends in that name. Much cheaper than a lookup. */
bool elf_file_has_string(const struct elf_file *file, const char *section, const char *name);

/* The segment of code that those bytes of the image lie in; NULL if there is none. */
const GElf_Phdr *elf_file_code_at(const struct elf_file *file, uint64_t offset, uint64_t size);

/* Whether it is 64-bit code of the machine that unspool runs on. */
bool elf_file_is_native(const struct elf_file *file);
