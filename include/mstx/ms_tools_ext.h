/*
 * mstx: name the phases and memory pools of a program, for a profiler to record.
 * SPDX-License-Identifier: BSD-2-Clause
 *
 * For C and C++, with GCC or Clang. With no tool the calls record nothing, and cost a test and a
 * branch. Any thread may call. Before including this, define
 *   MSTX_NO_IMPL  to call libms_tools_ext.so instead of inline code, or
 *   MSTX_DISABLE  to compile the calls out.
 */
#ifndef MSTX_MS_TOOLS_EXT_H
#define MSTX_MS_TOOLS_EXT_H

#include <stddef.h>
#include <stdint.h>

#if defined(MSTX_BUILD_LIBRARY) || (defined(MSTX_NO_IMPL) && !defined(MSTX_DISABLE))
#define MSTX_DECLSPEC __attribute__((visibility("default")))
#else
#define MSTX_DECLSPEC static inline
#endif

#define MSTX_SUCCESS 0
#define MSTX_FAIL 1

#define MSTX_TOOL_INVALID_ID 0
#define MSTX_TOOL_MSPROF_ID 0x1000
#define MSTX_TOOL_MSOPPROF_ID 0x1001
#define MSTX_TOOL_MSSANITIZER_ID 0x1002
#define MSTX_TOOL_MSLEAKS_ID 0x1003

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t mstxRangeId;
typedef void *aclrtStream; /* a device's stream; pass NULL */
typedef struct mstxDomainRegistration_st mstxDomainRegistration_t, *mstxDomainHandle_t;
typedef struct mstxMemHeap_st mstxMemHeap_t, *mstxMemHeapHandle_t;
typedef struct mstxMemRegion_st mstxMemRegion_t, *mstxMemRegionHandle_t;

/* The domain called "default". */
static struct mstxDomainRegistration_st *const globalDomain __attribute__((unused)) = NULL;

typedef enum mstxMemHeapUsageType {
	MSTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR
} mstxMemHeapUsageType;

typedef enum mstxMemType {
	MSTX_MEM_TYPE_VIRTUAL_ADDRESS
} mstxMemType;

typedef enum mstxMemRegionRefType {
	MSTX_MEM_REGION_REF_TYPE_POINTER,
	MSTX_MEM_REGION_REF_TYPE_HANDLE
} mstxMemRegionRefType;

typedef struct mstxMemVirtualRangeDesc_t {
	uint32_t deviceId;
	const void *ptr;
	uint64_t size;
} mstxMemVirtualRangeDesc_t;

typedef struct mstxMemHeapDesc_t {
	mstxMemHeapUsageType usage;
	mstxMemType type;
	const void *typeSpecificDesc; /* one mstxMemVirtualRangeDesc_t */
} mstxMemHeapDesc_t;

typedef struct mstxMemRegionsRegisterBatch_t {
	mstxMemHeapHandle_t heap;
	mstxMemType regionType;
	size_t regionCount;
	const void *regionDescArray;		     /* of mstxMemVirtualRangeDesc_t */
	mstxMemRegionHandle_t *regionHandleArrayOut; /* gets a handle for each; may be NULL */
} mstxMemRegionsRegisterBatch_t;

typedef struct mstxMemRegionRef_t {
	mstxMemRegionRefType refType;
	__extension__ union {
		const void *pointer; /* the region's first byte */
		mstxMemRegionHandle_t handle;
	};
} mstxMemRegionRef_t;

typedef struct mstxMemRegionsUnregisterBatch_t {
	size_t refCount;
	const mstxMemRegionRef_t *refArray;
} mstxMemRegionsUnregisterBatch_t;

#define MSTX_MEM_PERMISSIONS_REGION_FLAGS_NONE 0
#define MSTX_MEM_PERMISSIONS_REGION_FLAGS_READ 1
#define MSTX_MEM_PERMISSIONS_REGION_FLAGS_WRITE 2
#define MSTX_MEM_PERMISSIONS_REGION_FLAGS_SHARED 4

typedef struct mstxMemPermissionsAssignRegionsDesc_t {
	uint32_t flags;
	mstxMemRegionRef_t region;
} mstxMemPermissionsAssignRegionsDesc_t;

typedef struct mstxMemPermissionsAssignBatch_t {
	size_t regionCount;
	const mstxMemPermissionsAssignRegionsDesc_t *regionDescArray;
} mstxMemPermissionsAssignBatch_t;

/* Gives MSTX_TOOL_INVALID_ID if no tool is recording. */
MSTX_DECLSPEC void mstxGetToolId(uint64_t *id);

/* An instant. Every message is copied, so it need not outlive the call. */
MSTX_DECLSPEC void mstxMarkA(const char *message, aclrtStream stream);

/* Ranges may overlap, and end on another thread. With no tool the id is 0, which may be ended. */
MSTX_DECLSPEC mstxRangeId mstxRangeStartA(const char *message, aclrtStream stream);
MSTX_DECLSPEC void mstxRangeEnd(mstxRangeId id);

/* A domain groups marks, so that they can be filtered. It is not usable once destroyed. */
MSTX_DECLSPEC mstxDomainHandle_t mstxDomainCreateA(const char *name);
MSTX_DECLSPEC void mstxDomainDestroy(mstxDomainHandle_t domain);
MSTX_DECLSPEC void mstxDomainMarkA(mstxDomainHandle_t domain, const char *message,
				   aclrtStream stream);
MSTX_DECLSPEC mstxRangeId mstxDomainRangeStartA(mstxDomainHandle_t domain, const char *message,
						aclrtStream stream);
MSTX_DECLSPEC void mstxDomainRangeEnd(mstxDomainHandle_t domain, mstxRangeId id);

/* A heap is a pool, and regions are what is handed out of it. They go when it is unregistered. */
MSTX_DECLSPEC mstxMemHeapHandle_t mstxMemHeapRegister(mstxDomainHandle_t domain,
						      const mstxMemHeapDesc_t *desc);
MSTX_DECLSPEC void mstxMemHeapUnregister(mstxDomainHandle_t domain, mstxMemHeapHandle_t heap);
MSTX_DECLSPEC void mstxMemRegionsRegister(mstxDomainHandle_t domain,
					  const mstxMemRegionsRegisterBatch_t *batch);
MSTX_DECLSPEC void mstxMemRegionsUnregister(mstxDomainHandle_t domain,
					    const mstxMemRegionsUnregisterBatch_t *batch);

/* For a tool that checks memory accesses. unspool records nothing of it. */
MSTX_DECLSPEC void mstxMemPermissionsAssign(mstxDomainHandle_t domain,
					    const mstxMemPermissionsAssignBatch_t *batch);

#ifdef __cplusplus
}
#endif

#ifdef MSTX_DISABLE
#include "mstx_disabled.h"
#elif !defined(MSTX_NO_IMPL)
#include "mstx_calls.h"
#endif

#endif
