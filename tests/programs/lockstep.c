/*
 * Keeps time with the clock, as a control loop does: a quarter of each turn is spent in sense(),
 * and the rest in act(). Usage: lockstep TURN_US TOTAL_MS
 */
#include "workload.h"

HELPER void spin_until(int64_t end)
{
	while (now_ns() < end)
		burn(1000);
}

static NOINLINE void sense(int64_t end)
{
	spin_until(end);
}

static NOINLINE void act(int64_t end)
{
	spin_until(end);
}

int main(int argc, char **argv)
{
	const int64_t turn = argument(argc, argv, 1, 1000) * US;
	const int64_t total = argument(argc, argv, 2, 1000) * MS;

	while (cpu_ns() < total) {
		const int64_t start = now_ns() / turn * turn;

		sense(start + turn / 4);
		act(start + turn);
	}
	return 0;
}
