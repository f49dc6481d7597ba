/* A library that only calls back. */
#include "workload.h"

NOINLINE void relay(void (*next)(void))
{
	next();
}
