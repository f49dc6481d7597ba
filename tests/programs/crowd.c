/* Has argv[1] threads alive at once, besides the main one. */
#include "workload.h"

#define STACK_BYTES 65536

static pthread_barrier_t everyone;

static void *meet(void *unused)
{
	pthread_barrier_wait(&everyone);
	return unused;
}

int main(int argc, char **argv)
{
	const long count = argument(argc, argv, 1, 100);
	pthread_attr_t small;
	pthread_t thread;

	pthread_barrier_init(&everyone, NULL, (unsigned int)count + 1);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	pthread_attr_setguardsize(&small, 0);
	for (long i = 0; i < count; i++)
		MUST(pthread_create(&thread, &small, meet, NULL) == 0);
	return 0;
}
