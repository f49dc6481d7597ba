/* One range, with one sleep in it. */
#include <mstx/ms_tools_ext.h>

#include "workload.h"

int main(void)
{
	const mstxRangeId range = mstxRangeStartA("nap", NULL);

	sleep_ms(50);
	mstxRangeEnd(range);
	return 0;
}
