/* Descends argv[1] frames of 256 bytes, and there spins and sleeps. */
#include "workload.h"

static NOINLINE void bottom(void)
{
	ready();
	wait_for_go();
	for (int i = 0; i < 5; i++) {
		spin_ms(10);
		sleep_ms(3);
	}
	puts("done");
	fflush(stdout);
	wait_for_go();
}

static NOINLINE int descend(long depth) /* NOLINT(misc-no-recursion) */
{
	volatile char frame[240];

	frame[0] = 1;
	if (depth > 1)
		descend(depth - 1);
	else
		bottom();
	return frame[0];
}

int main(int argc, char **argv)
{
	return descend(argument(argc, argv, 1, 1000)) - 1;
}
