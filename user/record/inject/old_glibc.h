/*
 * Included first in every library here, so that it loads in an app with glibc 2.17, whichever glibc
 * it was built with. That rules out gettid, and the versions that some functions got when they
 * moved into libc.so.
 */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __aarch64__
#define FIRST_GLIBC "GLIBC_2.17"
#else
#define FIRST_GLIBC "GLIBC_2.2.5"
#endif

/* At each call, as link-time optimisation may part a file's directives from its code. */
#define FIRST_VERSION_OF(name, ...)                                  \
	({                                                           \
		__asm__(".symver " #name "," #name "@" FIRST_GLIBC); \
		name(__VA_ARGS__);                                   \
	})

#define dladdr(...) FIRST_VERSION_OF(dladdr, __VA_ARGS__)
#define dlclose(...) FIRST_VERSION_OF(dlclose, __VA_ARGS__)
#define dlerror(...) FIRST_VERSION_OF(dlerror, __VA_ARGS__)
#define dlopen(...) FIRST_VERSION_OF(dlopen, __VA_ARGS__)
#define dlsym(...) FIRST_VERSION_OF(dlsym, __VA_ARGS__)
#define pthread_mutex_trylock(...) FIRST_VERSION_OF(pthread_mutex_trylock, __VA_ARGS__)
#define gettid() ((pid_t)syscall(SYS_gettid))

/* From 2.38 on, the headers turn these into functions that also read binary numbers. */
long long first_strtoll(const char *text, char **end, int base) __asm__("strtoll");
unsigned long long first_strtoull(const char *text, char **end, int base) __asm__("strtoull");
#define strtol first_strtoll
#define strtoll first_strtoll
#define strtoull first_strtoull
