#include "record/stacks/preload.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "record/stacks/background.h"

/* A debuginfod server may take far longer. */
#define PATIENCE_MS 200

struct errand {
	GThread *thread;
	int is_done;
};

struct library {
	char *build_id;
	struct module_symbols *symbols;
};

struct head_start {
	struct errand for_kernel, for_library;
	int kallsyms_fd;
	struct kernel_symbols *kernel;
	const char *symbol_path;
	struct library libraries[2]; /* libc and its loader */
};

static void *read_kernel(void *argument)
{
	struct head_start *head_start = argument;

	head_start->kernel = kernel_symbols_read(head_start->kallsyms_fd);
	g_atomic_int_set(&head_start->for_kernel.is_done, true);
	return NULL;
}

static void read_module(const struct head_start *head_start, const void *address,
			struct library *library)
{
	Dl_info own = { 0 };
	g_autofree char *path = dladdr(address, &own) ? realpath(own.dli_fname, NULL) : NULL;
	struct elf_file *file = path ? elf_file_open(path) : NULL;

	if (!file)
		return;
	library->build_id = elf_file_build_id(file);
	library->symbols = module_symbols_new(path, file, NULL, head_start->symbol_path);
	module_symbols_load(library->symbols);
}

/* The app's are mostly the same files as ours. */
static void *read_library(void *argument)
{
	struct head_start *head_start = argument;

	read_module(head_start, (const void *)gnu_get_libc_version, &head_start->libraries[0]);
	read_module(head_start, GSIZE_TO_POINTER(getauxval(AT_BASE)), &head_start->libraries[1]);
	g_atomic_int_set(&head_start->for_library.is_done, true);
	return NULL;
}

struct head_start *head_start_new(int kallsyms_fd, bool with_library, const char *symbol_path)
{
	struct head_start *head_start = g_new0(struct head_start, 1);

	head_start->kallsyms_fd = kallsyms_fd;
	head_start->symbol_path = symbol_path;
	if (kallsyms_fd >= 0)
		head_start->for_kernel.thread =
			background_thread("unspool-kernel", read_kernel, head_start);
	if (!head_start->for_kernel.thread)
		read_kernel(head_start);
	if (with_library)
		head_start->for_library.thread =
			background_thread("unspool-libc", read_library, head_start);
	return head_start;
}

static bool is_running(const struct errand *errand)
{
	return errand->thread && !g_atomic_int_get(&errand->is_done);
}

static void join(struct errand *errand)
{
	if (errand->thread)
		g_thread_join(g_steal_pointer(&errand->thread));
}

void head_start_free(struct head_start *head_start)
{
	if (!head_start)
		return;
	join(&head_start->for_kernel);
	join(&head_start->for_library);
	kernel_symbols_free(head_start->kernel);
	for (size_t i = 0; i < G_N_ELEMENTS(head_start->libraries); i++) {
		module_symbols_free(head_start->libraries[i].symbols);
		g_free(head_start->libraries[i].build_id);
	}
	g_free(head_start);
}

void head_start_await(const struct head_start *head_start)
{
	for (int ms = 0; ms < PATIENCE_MS && (is_running(&head_start->for_kernel) ||
					      is_running(&head_start->for_library));
	     ms++)
		g_usleep(1000);
}

const struct kernel_symbols *head_start_kernel(struct head_start *head_start, bool wait)
{
	if (wait)
		join(&head_start->for_kernel);
	return is_running(&head_start->for_kernel) ? NULL : head_start->kernel;
}

struct module_symbols *head_start_take_library(struct head_start *head_start, const char *build_id)
{
	if (!build_id || is_running(&head_start->for_library))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(head_start->libraries); i++) {
		if (g_strcmp0(build_id, head_start->libraries[i].build_id) == 0)
			return g_steal_pointer(&head_start->libraries[i].symbols);
	}
	return NULL;
}
