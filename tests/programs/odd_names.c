/* Threads whose names would be markup, a formula or an escape sequence if they were not text. */
#include "workload.h"

static void *named(void *name)
{
	name_thread(name);
	spin_ms(15);
	sleep_ms(5);
	return NULL;
}

int main(void)
{
	char *names[] = { "=1+1", "\033[31mred", "a\"b,c;\nd", "half\xc3", "</script>" };

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++)
		join_thread(start_thread(named, names[i]));
	return 0;
}
