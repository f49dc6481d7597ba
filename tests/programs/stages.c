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

int main(int argc, char **argv)
{
	const int64_t stage_ns = argument(argc, argv, 1, 200) * MS;

	parse(stage_ns * 5 / 4);
	transform(stage_ns * (100 + argument(argc, argv, 2, 0)) / 100);
	emit(stage_ns / 2);
	truth("cpu_ns", cpu_ns());
	return 0;
}
