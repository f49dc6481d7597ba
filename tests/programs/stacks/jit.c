/* Runs generated code that keeps a frame pointer, and lists it in a perf map. */
#include <sys/mman.h>

#include "workload.h"

#ifdef __x86_64__
/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
#else
/* stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret */
static const char code[] = "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x00\x00\x3f\xd6\xfd\x7b\xc1\xa8"
			   "\xc0\x03\x5f\xd6";
#endif

static NOINLINE void called_back(void)
{
	spin_ms(30);
}

int main(void)
{
	char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	MUST(page != MAP_FAILED);
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	MUST(map);
	fprintf(map, "%lx 100 replaced\nnot a line\n%lx %zx generated function\n", (long)page,
		(long)page, sizeof(code));
	fclose(map);
	ready();
	wait_for_go();
	((void (*)(void (*)(void)))page)(called_back);
	puts("done");
	fflush(stdout);
	wait_for_go();
	return unlink(path);
}
