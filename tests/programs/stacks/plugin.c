/* A library whose hot function, called NAME, has a frame of FRAME bytes. */
#include "workload.h"

#ifndef NAME
#define NAME plugin_work
#define FRAME 16
#endif

void plugin_run(void);

static NOINLINE int NAME(void)
{
	volatile char frame[FRAME];

	frame[0] = 0;
	spin_ms(10);
	return frame[0];
}

NOINLINE void plugin_run(void)
{
	NAME();
}
