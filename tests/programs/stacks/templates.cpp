// Time in a C++ method, below a template and a lambda.
#include <thread>

#include "workload.h"

namespace shop
{
template <typename Item> struct Till {
	NOINLINE void ring_up(Item item)
	{
		spin_ms(item);
	}
};
} // namespace shop

int main()
{
	std::thread clerk([] { shop::Till<int>().ring_up(30); });

	clerk.join();
}
