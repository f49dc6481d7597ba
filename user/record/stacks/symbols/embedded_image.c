#include "record/stacks/symbols/embedded_image.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* How far an image's code may be from its header. */
#define MAX_DISTANCE_BYTES (128ULL << 20)

/* To be mapped, it must start on a page. */
struct elf_file *embedded_image_find(int fd, uint64_t offset, uint64_t size)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	struct elf_file *file = NULL;
	char magic[SELFMAG];

	if (fd < 0)
		return NULL;
	for (uint64_t back = 0; !file && back <= MIN(offset, MAX_DISTANCE_BYTES); back += page) {
		if (pread(fd, magic, SELFMAG, (off_t)(offset - back)) != SELFMAG ||
		    memcmp(magic, ELFMAG, SELFMAG) != 0)
			continue;
		file = elf_file_take_at(fcntl(fd, F_DUPFD_CLOEXEC, 3), offset - back);
		if (file && !elf_file_code_at(file, back, size))
			g_clear_pointer(&file, elf_file_close);
	}
	close(fd);
	return file;
}
