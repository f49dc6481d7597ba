/* Exceptions pass through functions that are probed. */
#include <stdexcept>

#include "workload.h"

namespace shop
{
NOINLINE void check(int order)
{
	sleep_ms(2);
	if (order % 2)
		throw std::runtime_error("odd");
}

NOINLINE int serve(int order)
{
	check(order);
	return order;
}
} // namespace shop

int main()
{
	int caught = 0;

	for (int order = 0; order < 10; order++) {
		try {
			shop::serve(order);
		} catch (const std::runtime_error &) {
			caught++;
		}
	}
	truth("caught", caught);
	return 0;
}
