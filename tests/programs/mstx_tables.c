/*
 * Another's mstx, written from the documented tables: each call jumps through a slot, which a tool
 * fills at the first call. It takes only the types from our header. It is an old client too: its
 * tables are just long enough.
 */
#define MSTX_NO_IMPL
#include <dlfcn.h>
#include <mstx/ms_tools_ext.h>
#include <pthread.h>
#include <stdlib.h>

typedef void (*slot)(void);

static slot slots[4][6];
static slot *tables[4][6];

static int get_table(int group, slot ***table, unsigned int *size)
{
	if (group < 1 || group > 3)
		return 1;
	*size = group == 2 ? 6 : 5;
	for (unsigned int i = 1; i < *size; i++)
		tables[group][i] = &slots[group][i];
	*table = tables[group];
	return 0;
}

static void inject(void)
{
	const char *path = getenv("MSTX_INJECTION_PATH");
	void *tool = path ? dlopen(path, RTLD_LAZY) : NULL;
	int (*initialize)(__typeof__(get_table) *) = tool ? dlsym(tool, "InitInjectionMstx") : NULL;

	if (initialize && initialize(get_table) != 0)
		abort();
}

static slot find(int group, int index)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, inject);
	return slots[group][index];
}

#define CALL(function, group, index, otherwise, ...)                                     \
	(find(group, index) ? ((__typeof__(&(function)))find(group, index))(__VA_ARGS__) \
			    : (otherwise))

void mstxMarkA(const char *message, aclrtStream stream)
{
	CALL(mstxMarkA, 1, 1, (void)0, message, stream);
}

mstxRangeId mstxRangeStartA(const char *message, aclrtStream stream)
{
	return CALL(mstxRangeStartA, 1, 2, 0, message, stream);
}

void mstxRangeEnd(mstxRangeId id)
{
	CALL(mstxRangeEnd, 1, 3, (void)0, id);
}

void mstxGetToolId(uint64_t *id)
{
	*id = 0;
	CALL(mstxGetToolId, 1, 4, (void)0, id);
}

mstxDomainHandle_t mstxDomainCreateA(const char *name)
{
	return CALL(mstxDomainCreateA, 2, 1, NULL, name);
}

void mstxDomainDestroy(mstxDomainHandle_t domain)
{
	CALL(mstxDomainDestroy, 2, 2, (void)0, domain);
}

void mstxDomainMarkA(mstxDomainHandle_t domain, const char *message, aclrtStream stream)
{
	CALL(mstxDomainMarkA, 2, 3, (void)0, domain, message, stream);
}

mstxRangeId mstxDomainRangeStartA(mstxDomainHandle_t domain, const char *message,
				  aclrtStream stream)
{
	return CALL(mstxDomainRangeStartA, 2, 4, 0, domain, message, stream);
}

void mstxDomainRangeEnd(mstxDomainHandle_t domain, mstxRangeId id)
{
	CALL(mstxDomainRangeEnd, 2, 5, (void)0, domain, id);
}

mstxMemHeapHandle_t mstxMemHeapRegister(mstxDomainHandle_t domain, const mstxMemHeapDesc_t *desc)
{
	return CALL(mstxMemHeapRegister, 3, 1, NULL, domain, desc);
}

void mstxMemHeapUnregister(mstxDomainHandle_t domain, mstxMemHeapHandle_t heap)
{
	CALL(mstxMemHeapUnregister, 3, 2, (void)0, domain, heap);
}

void mstxMemRegionsRegister(mstxDomainHandle_t domain, const mstxMemRegionsRegisterBatch_t *batch)
{
	CALL(mstxMemRegionsRegister, 3, 3, (void)0, domain, batch);
}

void mstxMemRegionsUnregister(mstxDomainHandle_t domain,
			      const mstxMemRegionsUnregisterBatch_t *batch)
{
	CALL(mstxMemRegionsUnregister, 3, 4, (void)0, domain, batch);
}
