#include "record/sources/probes/cost.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/own_program.h"

#define ROUNDS 20

/* Its one instruction is a return, which the kernel steps over as it does a probed function's. */
static __attribute__((noinline)) void empty_function(void)
{
	__asm__ volatile("");
}

static int find_offset(struct dl_phdr_info *info, size_t size G_GNUC_UNUSED, void *offset)
{
	uint64_t address = (uintptr_t)empty_function - info->dlpi_addr;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			*(uint64_t *)offset = address - segment->p_vaddr + segment->p_offset;
	}
	return 1;
}

int64_t probe_cost_measure(struct recording *recording, const char *program)
{
	struct uprobe_site site = { .pid = getpid() };
	g_autofree char *own_file = own_program_file();
	int fd = open(own_file, O_RDONLY | O_CLOEXEC);
	int64_t least_ns = INT64_MAX;
	struct error ignored;
	int id;

	if (fd < 0)
		return 0;
	dl_iterate_phdr(find_offset, &site.file_offset);
	id = keeper_attach_uprobe(recording->keeper, program, fd, &site, &ignored);
	close(fd);
	if (id < 0)
		return 0;
	for (int i = 0; i < ROUNDS; i++) {
		int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
		int64_t length_ns;

		empty_function();
		length_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
		least_ns = MIN(least_ns, length_ns);
	}
	/* No debugger breaks there. */
	keeper_detach_uprobe(recording->keeper, id, INT64_MAX);
	return 2 * least_ns;
}
