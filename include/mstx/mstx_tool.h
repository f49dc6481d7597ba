/*
 * Part of ms_tools_ext.h: finds the tool. Each executable and library has one copy of the weak
 * definitions. SPDX-License-Identifier: BSD-2-Clause
 */
#ifndef MSTX_TOOL_H
#define MSTX_TOOL_H

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "mstx_protocol.h"

#define MSTX_PER_MODULE __attribute__((weak, visibility("hidden")))
#define MSTX_OUT_OF_LINE static __attribute__((noinline, unused))

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*mstxSlot)(void);

/* Both halves in one word, so that a call with nothing to do makes one test. */
union mstxGate {
	struct {
		uint16_t probes;	/* counted by the kernel */
		uint16_t may_have_tool; /* cleared by the first call that finds none */
	} half;
	uint32_t is_open;
};

enum {
	MSTX_UNSEARCHED,
	MSTX_SEARCHING,
	MSTX_NOT_FOUND,
	MSTX_FOUND
};

/* The text follows. */
struct mstxName {
	struct mstxName *next;
};

struct mstxModule {
	int search;
	mstxSlot slots[MSTX_GROUPS][MSTX_DOMAIN_SLOTS];
	mstxSlot *tables[MSTX_GROUPS][MSTX_DOMAIN_SLOTS + 1];
	uint64_t ranges;
	struct mstxName *names;
};

extern MSTX_PER_MODULE volatile union mstxGate mstxGateV1;
extern MSTX_PER_MODULE struct mstxModule mstxModuleV1;
MSTX_PER_MODULE void mstxProbeV1(uintptr_t call, const void *domain, uint64_t first,
				 uint64_t second, uint64_t third);

__attribute__((section(MSTX_GATE_SECTION))) volatile union mstxGate mstxGateV1 = { { 0, 1 } };
struct mstxModule mstxModuleV1;

/* The kernel emulates a nop under a uprobe; most instructions would have to be stepped. */
__attribute__((noinline, section(MSTX_PROBE_SECTION))) void
mstxProbeV1(uintptr_t call, const void *domain, uint64_t first, uint64_t second, uint64_t third)
{
	__asm__ volatile("nop"
			 :
			 : "r"(call), "r"(domain), "r"(first), "r"(second), "r"(third)
			 : "memory");
}

static int mstxGetTable(int group, mstxSlot ***table, unsigned int *size)
{
	static const unsigned int sizes[MSTX_GROUPS] = { 0, MSTX_CORE_SLOTS, MSTX_DOMAIN_SLOTS,
							 MSTX_MEMORY_SLOTS };
	unsigned int index;

	if (group < MSTX_GROUP_CORE || group >= MSTX_GROUPS || !table || !size)
		return MSTX_FAIL;
	for (index = 1; index < sizes[group]; index++)
		mstxModuleV1.tables[group][index] = &mstxModuleV1.slots[group][index];
	*table = mstxModuleV1.tables[group];
	*size = sizes[group];
	return MSTX_SUCCESS;
}

/* Whoever starts a set-user-ID program must not choose code for it to run. */
static const char *mstxInjectionPath(void)
{
	const char *path = getenv("MSTX_INJECTION_PATH");

	return path && !getauxval(AT_SECURE) ? path : NULL;
}

static int mstxInject(void)
{
	const char *path = mstxInjectionPath();
	void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
	/* NULL stands for the whole process, which finds a preloaded tool. */
	void *symbol = dlsym(library, "InitInjectionMstx"); /* NOLINT(*NonNullParamChecker) */
	int (*initialize)(int (*)(int, mstxSlot ***, unsigned int *));

	if (!symbol) {
		(void)dlerror();
		return MSTX_NOT_FOUND;
	}
	memcpy(&initialize, &symbol, sizeof(initialize));
	return initialize(mstxGetTable) == MSTX_SUCCESS ? MSTX_FOUND : MSTX_NOT_FOUND;
}

static void mstxSearch(int expected)
{
	int saved_errno = errno;

	if (__atomic_compare_exchange_n(&mstxModuleV1.search, &expected, MSTX_SEARCHING, 0,
					__ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		__atomic_store_n(&mstxModuleV1.search, mstxInject(), __ATOMIC_RELEASE);
	errno = saved_errno;
}

/* At load time, since the first call may come from a signal handler, where dlopen is unsafe. */
static __attribute__((constructor)) void mstxSearchAtLoad(void)
{
	mstxSearch(MSTX_UNSEARCHED);
}

/* For a call from an earlier constructor, and for a program that names its own tool. */
MSTX_OUT_OF_LINE int mstxSearchAtFirstCall(void)
{
	int search = MSTX_SEARCHING;
	int tries;

	if (mstxInjectionPath())
		mstxSearch(MSTX_NOT_FOUND);
	mstxSearch(MSTX_UNSEARCHED);
	/* Not for ever: the searcher may be the code that this signal handler interrupted. */
	for (tries = 0; tries < 100000; tries++) {
		search = __atomic_load_n(&mstxModuleV1.search, __ATOMIC_ACQUIRE);
		if (search != MSTX_SEARCHING)
			break;
		sched_yield();
	}
	if (search == MSTX_NOT_FOUND)
		__atomic_store_n(&mstxGateV1.half.may_have_tool, 0, __ATOMIC_RELAXED);
	return search == MSTX_FOUND;
}

static inline int mstxHasTool(void)
{
	if (__atomic_load_n(&mstxModuleV1.search, __ATOMIC_ACQUIRE) == MSTX_FOUND)
		return 1;
	return __atomic_load_n(&mstxGateV1.half.may_have_tool, __ATOMIC_RELAXED) &&
	       mstxSearchAtFirstCall();
}

/* A lasting copy, one for each distinct name, for a tool that attaches later to read. */
MSTX_OUT_OF_LINE void *mstxKeepName(const char *text)
{
	struct mstxName *first = __atomic_load_n(&mstxModuleV1.names, __ATOMIC_ACQUIRE);
	size_t size = strlen(text) + 1;
	struct mstxName *name;

	for (name = first; name; name = name->next) {
		if (strcmp((const char *)(name + 1), text) == 0)
			return name + 1;
	}
	name = (struct mstxName *)malloc(sizeof(*name) + size);
	if (!name)
		return NULL;
	memcpy(name + 1, text, size);
	name->next = first;
	while (!__atomic_compare_exchange_n(&mstxModuleV1.names, &name->next, name, 0,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
	return name + 1;
}

/* Each module counts from a place of its own, scattered by its address. Positive, never 0. */
static inline uint64_t mstxNewRangeId(void)
{
	uint64_t first = (uintptr_t)&mstxModuleV1 * UINT64_C(0x9e3779b97f4a7c15) >> 2;

	return first + __atomic_add_fetch(&mstxModuleV1.ranges, 1, __ATOMIC_RELAXED);
}

#ifdef __cplusplus
}
#endif

#endif
