#include "record/stacks/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t page_size;

/* A file that is overwritten while it is mapped here reads as zeros, and the recording goes on. */
static void replace_lost_page(int number, siginfo_t *info, void *context)
{
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;

	(void)context;
	if (info->si_code != BUS_ADRERR ||
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

static void prepare_library(void)
{
	static gsize prepared;
	const struct sigaction action = { .sa_sigaction = replace_lost_page,
					  .sa_flags = SA_SIGINFO };

	if (!g_once_init_enter(&prepared))
		return;
	page_size = (size_t)sysconf(_SC_PAGESIZE);
	elf_version(EV_CURRENT);
	sigaction(SIGBUS, &action, NULL);
	g_once_init_leave(&prepared, 1);
}

static bool read_headers(struct elf_file *file)
{
	size_t count;

	if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
	    elf_getphdrnum(file->elf, &count) || count > UINT16_MAX)
		return false;
	file->bytes = (const uint8_t *)elf_rawfile(file->elf, &file->size);
	file->segments = g_new0(GElf_Phdr, count);
	for (size_t i = 0; i < count; i++)
		if (gelf_getphdr(file->elf, (int)i, &file->segments[file->segment_count]))
			file->segment_count++;
	return file->bytes != NULL;
}

/* Private and writable, as libelf may change what it is given. */
static Elf *begin_at_base(struct elf_file *file, uint64_t file_bytes)
{
	void *mapped = file_bytes <= file->base
			       ? MAP_FAILED
			       : mmap(NULL, file_bytes - file->base, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_NORESERVE, file->fd, (off_t)file->base);

	if (mapped == MAP_FAILED)
		return NULL;
	file->mapped = mapped;
	file->mapped_bytes = file_bytes - file->base;
	return elf_memory(mapped, file->mapped_bytes);
}

struct elf_file *elf_file_take(int fd)
{
	return elf_file_take_at(fd, 0);
}

struct elf_file *elf_file_take_at(int fd, uint64_t base)
{
	struct elf_file *file;
	struct stat status;

	if (fd < 0)
		return NULL;
	prepare_library();
	file = g_new0(struct elf_file, 1);
	file->fd = fd;
	file->base = base;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		file->elf = base ? begin_at_base(file, (uint64_t)status.st_size)
				 : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (read_headers(file))
		return file;
	elf_file_close(file);
	return NULL;
}

struct elf_file *elf_file_open(const char *path)
{
	/* The name comes from a traced file or a session, and may be that of a device. */
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;
	return elf_file_take(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

struct elf_file *elf_file_of_bytes(const void *bytes, size_t size)
{
	int fd = memfd_create("unspool-elf", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, bytes, size) != (ssize_t)size) {
		close(fd);
		return NULL;
	}
	return elf_file_take(fd);
}

struct elf_file *elf_file_again(const struct elf_file *file)
{
	return elf_file_take_at(fcntl(file->fd, F_DUPFD_CLOEXEC, 3), file->base);
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	if (file->mapped)
		munmap(file->mapped, file->mapped_bytes);
	close(file->fd);
	g_free(file->segments);
	g_free(file);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	GElf_Shdr unwanted;
	size_t names;

	if (!header)
		header = &unwanted;
	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    !g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name))
			return section;
	return NULL;
}

const GElf_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 0; i < file->segment_count; i++)
		if (file->segments[i].p_type == type)
			return &file->segments[i];
	return NULL;
}

struct address_range elf_file_extent(const struct elf_file *file, uint32_t flag)
{
	struct address_range extent = { UINT64_MAX, 0 };

	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & flag) {
			extent.start = MIN(extent.start, segment->p_vaddr);
			extent.end = MAX(extent.end, segment->p_vaddr + segment->p_memsz);
		}
	}
	return extent.start < extent.end ? extent : (struct address_range){ 0 };
}

const uint8_t *elf_file_at(const struct elf_file *file, uint64_t address, size_t *available)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		uint64_t into = address - segment->p_vaddr;
		uint64_t offset = segment->p_offset + into;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz && offset < file->size) {
			*available = MIN(segment->p_filesz - into, file->size - offset);
			return file->bytes + offset;
		}
	}
	*available = 0;
	return NULL;
}

char *hexadecimal(const uint8_t *bytes, size_t size)
{
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(text, "%02x", bytes[i]);
	return g_string_free(text, false);
}

char *elf_file_build_id(const struct elf_file *file)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);

	return size >= 2 && size <= 64 ? hexadecimal(bytes, (size_t)size) : NULL;
}

bool elf_file_has_string(const struct elf_file *file, const char *section, const char *name)
{
	Elf_Data *names = elf_rawdata(elf_file_section(file, section, NULL), NULL);

	return names && names->d_buf && memmem(names->d_buf, names->d_size, name, strlen(name) + 1);
}

/* Segments may share a page of the file, so the one that is code decides. */
const GElf_Phdr *elf_file_code_at(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    segment->p_offset < offset + size &&
		    offset < segment->p_offset + segment->p_filesz)
			return segment;
	}
	return NULL;
}

bool elf_file_is_native(const struct elf_file *file)
{
#ifdef __aarch64__
	const int machine = EM_AARCH64;
#else
	const int machine = EM_X86_64;
#endif

	return file->header.e_machine == machine && file->header.e_ident[EI_CLASS] == ELFCLASS64;
}
