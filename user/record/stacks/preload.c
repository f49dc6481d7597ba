#include "record/stacks/preload.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "record/stacks/background.h"

/* A debuginfod server may take far longer. */
#define MAX_WAIT_MS 200

struct background_job {
	GThread *thread;
	int is_done;
};

struct library {
	char *build_id;
	struct module_symbols *symbols;
};

struct preload {
	struct background_job for_kernel, for_library;
	int kallsyms_fd;
	struct kernel_symbols *kernel;
	const char *symbol_path;
	struct library libraries[2]; /* libc and its loader */
};

static void *read_kernel(void *argument)
{
	struct preload *preload = argument;

	preload->kernel = kernel_symbols_read(preload->kallsyms_fd);
	g_atomic_int_set(&preload->for_kernel.is_done, true);
	return NULL;
}

static void read_module(const struct preload *preload, const void *address, struct library *library)
{
	Dl_info own = { 0 };
	g_autofree char *path = dladdr(address, &own) ? realpath(own.dli_fname, NULL) : NULL;
	struct elf_file *file = path ? elf_file_open(path) : NULL;

	if (!file)
		return;
	library->build_id = elf_file_build_id(file);
	library->symbols = module_symbols_new(path, file, NULL, preload->symbol_path);
	module_symbols_load(library->symbols);
}

/* Read our own libc and loader: the app's are mostly the same files. */
static void *read_library(void *argument)
{
	struct preload *preload = argument;

	read_module(preload, (const void *)gnu_get_libc_version, &preload->libraries[0]);
	read_module(preload, GSIZE_TO_POINTER(getauxval(AT_BASE)), &preload->libraries[1]);
	g_atomic_int_set(&preload->for_library.is_done, true);
	return NULL;
}

struct preload *preload_new(int kallsyms_fd, bool with_library, const char *symbol_path)
{
	struct preload *preload = g_new0(struct preload, 1);

	preload->kallsyms_fd = kallsyms_fd;
	preload->symbol_path = symbol_path;
	if (kallsyms_fd >= 0)
		preload->for_kernel.thread =
			background_thread("unspool-kernel", read_kernel, preload);
	if (!preload->for_kernel.thread)
		read_kernel(preload);
	if (with_library)
		preload->for_library.thread =
			background_thread("unspool-libc", read_library, preload);
	return preload;
}

static bool is_running(const struct background_job *background_job)
{
	return background_job->thread && !g_atomic_int_get(&background_job->is_done);
}

static void join(struct background_job *background_job)
{
	if (background_job->thread)
		g_thread_join(g_steal_pointer(&background_job->thread));
}

void preload_free(struct preload *preload)
{
	if (!preload)
		return;
	join(&preload->for_kernel);
	join(&preload->for_library);
	kernel_symbols_free(preload->kernel);
	for (size_t i = 0; i < G_N_ELEMENTS(preload->libraries); i++) {
		module_symbols_free(preload->libraries[i].symbols);
		g_free(preload->libraries[i].build_id);
	}
	g_free(preload);
}

void preload_await(const struct preload *preload)
{
	for (int ms = 0; ms < MAX_WAIT_MS &&
			 (is_running(&preload->for_kernel) || is_running(&preload->for_library));
	     ms++)
		g_usleep(1000);
}

const struct kernel_symbols *preload_kernel(struct preload *preload, bool wait)
{
	if (wait)
		join(&preload->for_kernel);
	return is_running(&preload->for_kernel) ? NULL : preload->kernel;
}

struct module_symbols *preload_take_library(struct preload *preload, const char *build_id)
{
	if (!build_id || is_running(&preload->for_library))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(preload->libraries); i++) {
		if (g_strcmp0(build_id, preload->libraries[i].build_id) == 0)
			return g_steal_pointer(&preload->libraries[i].symbols);
	}
	return NULL;
}
