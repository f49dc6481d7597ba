// Threads that wait for an atomic while it holds 2, as a contended mutex's word does.
#include <atomic>
#include <thread>

#include "workload.h"

static std::atomic<int> phase{ 2 };

int main()
{
	std::thread waiter([] { phase.wait(2); });

	sleep_ms(200);
	phase = 3;
	phase.notify_all();
	waiter.join();
}
