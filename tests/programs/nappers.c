/* argv[1] threads nap for 2 ms again and again, for argv[2] ms: a busy server's rate of waits. */
#include "workload.h"

static void *nap(void *unused)
{
	for (;;)
		sleep_ms(2);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	for (long i = 0; i < argument(argc, argv, 1, 200); i++)
		MUST(pthread_create(&thread, NULL, nap, NULL) == 0);
	sleep_ms(argument(argc, argv, 2, 10000));
	fprintf(stderr, "the naps are over\n");
	return 0;
}
