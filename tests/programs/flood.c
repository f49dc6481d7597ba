/* Makes marks that do not compress, at most 64 MB a second, until the file `stop` exists. */
#include <mstx/ms_tools_ext.h>

#include "workload.h"

#define MESSAGE_BYTES 4000
#define MARKS_A_ROUND 32

static NOINLINE void *stay_parked(void *unused)
{
	name_thread("parked");
	pause();
	return unused;
}

static NOINLINE void make_noise(void)
{
	static uint64_t state = 1;
	uint64_t words[MESSAGE_BYTES / sizeof(uint64_t) + 1] = { 0 };

	for (size_t i = 0; i < MESSAGE_BYTES / sizeof(uint64_t); i++) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
		words[i] = (state & 0x3f3f3f3f3f3f3f3f) + 0x3030303030303030;
	}
	mstxMarkA((const char *)words, NULL);
}

static NOINLINE void rest(void)
{
	sleep_ms(2);
}

int main(void)
{
	start_thread(stay_parked, NULL);
	while (access("stop", F_OK) != 0) {
		for (int i = 0; i < MARKS_A_ROUND; i++)
			make_noise();
		rest();
	}
	puts("survived");
	return 7;
}
