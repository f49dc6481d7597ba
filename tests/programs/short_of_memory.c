/* Apps that count their memory while an injected library writes for the collector. */
#include <mstx/ms_tools_ext.h>
#include <sys/mman.h>

#include "scenario.h"

#define MB (1L << 20)

static long status_kb(const char *label)
{
	FILE *status = fopen("/proc/self/status", "re");
	char line[256];
	long kb = -1;

	MUST(status);
	while (fgets(line, sizeof(line), status)) {
		if (strncmp(line, label, strlen(label)) == 0)
			kb = number(line + strlen(label));
	}
	fclose(status);
	return kb;
}

/* With OpenMP, that is a region at a depth which makes its record some 8 KB long. */
static NOINLINE void write_record(int depth)
{
#ifdef _OPENMP
	if (depth) {
		write_record(depth - 1);
		return;
	}
#pragma omp parallel num_threads(1)
	burn(1);
#else
	(void)depth;
	mstxMarkA("mark", NULL);
#endif
}

static void write_records(long count)
{
	for (long i = 0; i < count; i++)
		write_record(1000);
}

/* Arguments: how many records; how many MB the limit leaves, or 0; how many it then allocates. */
static void allocate(char **arguments)
{
	struct rlimit limit = { status_kb("VmSize:") * 1024 + number(arguments[1]) * MB,
				RLIM_INFINITY };
	void *volatile block;

	MUST(!number(arguments[1]) || setrlimit(RLIMIT_AS, &limit) == 0);
	write_records(1);
	ready();
	wait_for_go();
	write_records(number(arguments[0]) - 1);
	block = malloc(number(arguments[2]) * MB);
	truth("allocated", block != NULL);
	free(block);
	wait_for_go();
}

static void lock(char **arguments)
{
	MUST(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
	truth("locked_first_kb", status_kb("VmLck:"));
	ready();
	wait_for_go();
	write_records(number(arguments[0]));
	truth("locked_kb", status_kb("VmLck:"));
	wait_for_go();
}

SCENARIOS(SCENARIO(allocate), SCENARIO(lock))
