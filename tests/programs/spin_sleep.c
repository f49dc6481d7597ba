/* spin_sleep [SPIN_MS [SLEEP_MS [STATUS]]]: works, then sleeps, on one thread. */
#include "workload.h"

static NOINLINE void work(long ms)
{
	spin_ms(ms);
}

static NOINLINE void rest(long ms)
{
	sleep_ms(ms);
}

int main(int argc, char **argv)
{
	truth("pid", getpid());
	ready();
	wait_for_go();
	work(argument(argc, argv, 1, 100));
	rest(argument(argc, argv, 2, 100));
	truth("cpu_ns", cpu_ns());
	return (int)argument(argc, argv, 3, 0);
}
