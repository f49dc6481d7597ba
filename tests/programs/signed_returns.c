/* Runs and sleeps below a few calls. Built for arm64, it says whether it signed their returns. */
#include "workload.h"

static NOINLINE void leaf(void)
{
	burn(1000000);
}

static NOINLINE void inner(void)
{
	const uint64_t *frame = __builtin_frame_address(0);

	truth("signed", frame[1] >> 48 != 0);
	for (const int64_t end = cpu_ns() + 300 * MS; cpu_ns() < end;)
		leaf();
	sleep_ms(20);
}

static NOINLINE void outer(void)
{
	inner();
}

int main(void)
{
	outer();
	return 0;
}
