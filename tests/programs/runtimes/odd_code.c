/* Runs code that is not simply where its file says: moved, within another file, or generated anew.
 */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>

#include "scenario.h"

#define RUN_MS 150
#define READ_WRITE (PROT_READ | PROT_WRITE)

typedef void entry(void (*)(void));

static NOINLINE void called_back(void)
{
	spin_ms(RUN_MS);
}

static uintptr_t page_of(uintptr_t address)
{
	return address & -(uintptr_t)sysconf(_SC_PAGESIZE);
}

static NOINLINE void replace_with_copy(char *start, size_t size)
{
	char *copy = malloc(size);

	memcpy(copy, start, size);
	MUST(mmap(start, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
	     start);
	memcpy(start, copy, size);
	MUST(mprotect(start, size, PROT_READ | PROT_EXEC) == 0);
	__builtin___clear_cache(start, start + size);
	free(copy);
}

static int move_code(struct dl_phdr_info *module, size_t size, void *path)
{
	for (int i = 0; !strcmp(module->dlpi_name, path) && i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		const uintptr_t start = module->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			replace_with_copy((char *)page_of(start),
					  start + segment->p_memsz - page_of(start));
	}
	return 0;
}

/* All of a library's code goes to anonymous memory at the same address. */
static NOINLINE void moved_library(char **arguments)
{
	entry *relay = (entry *)dlsym(dlopen(arguments[0], RTLD_NOW), "relay");

	dl_iterate_phdr(move_code, arguments[0]);
	ready();
	wait_for_go();
	relay(called_back);
}

/* It has a page to itself, between two that stay. */
__attribute__((aligned(65536), section("moved"))) static NOINLINE void own_relay(void (*next)(void))
{
	next();
	__asm__ volatile(".pushsection moved_end, \"ax\"; .balign 65536; .skip 8; .popsection");
}

static NOINLINE void moved_part(char **arguments)
{
	replace_with_copy((char *)own_relay, (size_t)sysconf(_SC_PAGESIZE));
	ready();
	wait_for_go();
	own_relay(called_back);
}

/* The file, the image's offset in it, and the address of `relay`, which needs no relocation. */
static NOINLINE void embedded(char **arguments)
{
	const int fd = open(arguments[0], O_RDONLY);
	const long offset = number(arguments[1]);
	char *base = mmap(NULL, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const Elf64_Ehdr *header = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, offset);
	const Elf64_Phdr *segment = (const void *)((const char *)header + header->e_phoff);

	for (int i = 0; i < header->e_phnum; i++, segment++) {
		const uintptr_t lead = segment->p_vaddr - page_of(segment->p_vaddr);

		if (segment->p_type == PT_LOAD)
			MUST(mmap(base + segment->p_vaddr - lead, segment->p_filesz + lead,
				  PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0),
				  MAP_PRIVATE | MAP_FIXED, fd,
				  (off_t)(offset + segment->p_offset - lead)) != MAP_FAILED);
	}
	ready();
	wait_for_go();
	((entry *)(base + number(arguments[2])))(called_back);
}

#ifdef __x86_64__
/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
#else
/* stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret */
static const char code[] = "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x00\x00\x3f\xd6\xfd\x7b\xc1\xa8"
			   "\xc0\x03\x5f\xd6";
#endif

static void generate_at(char *page, int flags)
{
	MUST(mmap(page, 4096, READ_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0) ==
	     page);
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
}

/* Generated code takes the place of a library that was closed. */
static NOINLINE void after_library(char **arguments)
{
	void *library = dlopen(arguments[0], RTLD_NOW);
	char *page = (char *)page_of((uintptr_t)dlsym(library, "relay"));

	MUST(dlclose(library) == 0);
	generate_at(page, MAP_FIXED_NOREPLACE);
	((entry *)page)(called_back);
}

/* Three functions in turn at one address. */
static void regenerated(char **arguments)
{
	char *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char text[64];
	FILE *map;

	generate_at(page, MAP_FIXED);
	snprintf(text, sizeof(text), "/tmp/perf-%d.map", getpid());
	map = fopen(text, "w");
	MUST(map);
	for (int job = 0; job < 3; job++) {
		char name[16];

		snprintf(name, sizeof(name), "job_%d", job);
		fprintf(map, "%lx %zx %s\n", (long)page, sizeof(code), name);
		fflush(map);
		sleep_ms(job ? 0 : 700); /* until the map has been found */
		((entry *)page)(called_back);
		((entry *)page)(called_back);
	}
	fclose(map);
}

SCENARIOS(SCENARIO(moved_library), SCENARIO(moved_part), SCENARIO(embedded),
	  SCENARIO(after_library), SCENARIO(regenerated))
