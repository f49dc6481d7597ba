/* nccl_rank MS: a rank that computes for that long, and spins in a collective for the rest of 300.
 */
#include "workload.h"

/* These stand in for the library, which is known by its functions' names. */
static NOINLINE void *ncclProxyService(void *unused)
{
	sleep_ms(1000000);
	return unused;
}

static NOINLINE void ncclAllReduce(int64_t ms)
{
	spin_ms(ms);
}

static NOINLINE void augment(int64_t ms)
{
	spin_ms(ms);
}

int main(int argc, char **argv)
{
	const int64_t ms = argument(argc, argv, 1, 50);

	start_thread(ncclProxyService, NULL);
	augment(ms);
	ncclAllReduce(300 - ms);
	return 0;
}
