/*
 * GLib aborts when malloc() fails, libxlsxwriter and YAJL go on with the NULL, and none of them
 * takes a handler. So the program wraps the allocator, for all of its libraries.
 */
#include "base/out_of_memory.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

static int exit_status;
static size_t largest_fatal_bytes;

static G_NORETURN void give_up(void)
{
	static const char line[] = "\nunspool: out of memory; free some, or raise the limit "
				   "(ulimit -v, ulimit -d)\n";
	static atomic_flag is_ending = ATOMIC_FLAG_INIT;
	/* On a terminal, a progress line may be showing. */
	const char *text = line + !isatty(STDERR_FILENO);

	while (atomic_flag_test_and_set(&is_ending))
		pause();
	(void)!write(STDERR_FILENO, text, strlen(text));
	_exit(exit_status);
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
	if (strstr(message, "failed to allocate"))
		give_up();
	g_log_default_handler(domain, level, message, data);
}

void out_of_memory_exits(int status, size_t largest_bytes)
{
	exit_status = status;
	largest_fatal_bytes = largest_bytes;
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_glib_error, NULL);
}

/* AddressSanitizer has its own allocator, in the program itself. */
#if !__has_feature(address_sanitizer) && !defined(__SANITIZE_ADDRESS__)

/* libc's function of that name, or that of an allocator in LD_PRELOAD. */
#define NEXT(name)                                                          \
	({                                                                  \
		static __typeof__(name) *_Atomic next;                      \
                                                                            \
		if (!next)                                                  \
			next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name); \
		atomic_load(&next);                                         \
	})

static void *checked(void *block, size_t size)
{
	if (!block && size && size <= largest_fatal_bytes)
		give_up();
	return block;
}

void *malloc(size_t size)
{
	return checked(NEXT(malloc)(size), size);
}

void *calloc(size_t nmemb, size_t size)
{
	return checked(NEXT(calloc)(nmemb, size), nmemb * size);
}

void *realloc(void *ptr, size_t size)
{
	return checked(NEXT(realloc)(ptr, size), size);
}

/* Before 2.76, GLib takes its small objects from here. */
int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	const int rc = NEXT(posix_memalign)(memptr, alignment, size);

	if (rc == ENOMEM)
		checked(NULL, size);
	return rc;
}

#endif
