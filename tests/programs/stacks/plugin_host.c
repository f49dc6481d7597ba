/* Opens, runs and closes the libraries argv[1] and argv[2] by turns, each from its own function. */
#include <dlfcn.h>

#include "workload.h"

HELPER uintptr_t run(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*function)(void);

	MUST(library);
	function = (void (*)(void))dlsym(library, "plugin_run");
	function();
	MUST(dlclose(library) == 0);
	return (uintptr_t)function;
}

static NOINLINE uintptr_t run_first(const char *path)
{
	return run(path);
}

static NOINLINE uintptr_t run_second(const char *path)
{
	return run(path);
}

int main(int argc, char **argv)
{
	int same_address = 0;

	MUST(argc == 3);
	for (int i = 0; i < 6; i++) {
		uintptr_t first = run_first(argv[1]);

		same_address += run_second(argv[2]) >> 12 == first >> 12;
	}
	truth("same_address", same_address);
	return 0;
}
