/* Three stages of known CPU time. stages MS PERCENT makes the second take that much longer. */
#include "workload.h"

static NOINLINE void parse(int64_t ns)
{
	spin_ns(ns);
}

static NOINLINE void transform(int64_t ns)
{
	spin_ns(ns);
}

static NOINLINE void emit(int64_t ns)
{
	spin_ns(ns);
}

/* All time but what this thread ran or was queued for. As it never sleeps, a hypervisor took it. */
static int64_t unexplained_ns(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "re");
	long long queued_ns;

	MUST(file && fscanf(file, "%*d %lld", &queued_ns) == 1);
	fclose(file);
	return now_ns() - cpu_ns() - queued_ns;
}

int main(int argc, char **argv)
{
	const int64_t stage_ns = argument(argc, argv, 1, 200) * MS;
	const int64_t before_ns = unexplained_ns();

	parse(stage_ns * 5 / 4);
	transform(stage_ns * (100 + argument(argc, argv, 2, 0)) / 100);
	emit(stage_ns / 2);
	truth("stolen_ns", unexplained_ns() - before_ns);
	return 0;
}
