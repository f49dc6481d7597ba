/*
 * Part of ms_tools_ext.h: the calls. Each goes to an injected tool, or else to the function that an
 * attached one probes. SPDX-License-Identifier: BSD-2-Clause
 */
#ifndef MSTX_CALLS_H
#define MSTX_CALLS_H

#include "mstx_tool.h"

#define MSTX_IS_IDLE() __builtin_expect(!__atomic_load_n(&mstxGateV1.is_open, __ATOMIC_RELAXED), 1)

/* The tool's function in place of `call`; NULL if it left that slot empty. */
#define MSTX_TOOL(call, group, slot) \
	((__typeof__(&(call)))mstxModuleV1.slots[MSTX_GROUP_##group][MSTX_SLOT_##slot])

/* With no injected tool, a heap's or region's handle is its address inverted, and so not NULL. */
#define MSTX_INVERT(pointer) (~(uintptr_t)(pointer))

#ifdef __cplusplus
extern "C" {
#endif

MSTX_DECLSPEC void mstxGetToolId(uint64_t *id)
{
	if (!id)
		return;
	*id = mstxGateV1.half.probes ? MSTX_TOOL_MSPROF_ID : MSTX_TOOL_INVALID_ID;
	if (mstxHasTool() && MSTX_TOOL(mstxGetToolId, CORE, TOOL_ID))
		MSTX_TOOL(mstxGetToolId, CORE, TOOL_ID)(id);
}

MSTX_DECLSPEC void mstxMarkA(const char *message, aclrtStream stream)
{
	if (MSTX_IS_IDLE())
		return;
	if (!mstxHasTool())
		mstxProbeV1(MSTX_PROBED_MARK, NULL, (uintptr_t)message, 0, 0);
	else if (MSTX_TOOL(mstxMarkA, CORE, MARK))
		MSTX_TOOL(mstxMarkA, CORE, MARK)(message, stream);
}

MSTX_OUT_OF_LINE mstxRangeId mstxStartProbed(mstxDomainHandle_t domain, const char *message)
{
	mstxRangeId id;

	if (!mstxGateV1.half.probes)
		return 0;
	id = mstxNewRangeId();
	mstxProbeV1(MSTX_PROBED_RANGE_START, domain, (uintptr_t)message, id, 0);
	return id;
}

MSTX_DECLSPEC mstxRangeId mstxRangeStartA(const char *message, aclrtStream stream)
{
	if (MSTX_IS_IDLE())
		return 0;
	if (!mstxHasTool())
		return mstxStartProbed(NULL, message);
	if (!MSTX_TOOL(mstxRangeStartA, CORE, RANGE_START))
		return 0;
	return MSTX_TOOL(mstxRangeStartA, CORE, RANGE_START)(message, stream);
}

MSTX_DECLSPEC void mstxRangeEnd(mstxRangeId id)
{
	if (MSTX_IS_IDLE())
		return;
	if (!mstxHasTool())
		mstxProbeV1(MSTX_PROBED_RANGE_END, NULL, 0, id, 0);
	else if (MSTX_TOOL(mstxRangeEnd, CORE, RANGE_END))
		MSTX_TOOL(mstxRangeEnd, CORE, RANGE_END)(id);
}

MSTX_DECLSPEC mstxDomainHandle_t mstxDomainCreateA(const char *name)
{
	mstxDomainHandle_t domain;

	if (mstxHasTool()) {
		if (!MSTX_TOOL(mstxDomainCreateA, DOMAINS, DOMAIN_CREATE))
			return NULL;
		return MSTX_TOOL(mstxDomainCreateA, DOMAINS, DOMAIN_CREATE)(name);
	}
	domain = name ? (mstxDomainHandle_t)mstxKeepName(name) : NULL;
	mstxProbeV1(MSTX_PROBED_DOMAIN_CREATE, domain, 0, 0, 0);
	return domain;
}

MSTX_DECLSPEC void mstxDomainDestroy(mstxDomainHandle_t domain)
{
	if (!mstxHasTool())
		mstxProbeV1(MSTX_PROBED_DOMAIN_DESTROY, domain, 0, 0, 0);
	else if (MSTX_TOOL(mstxDomainDestroy, DOMAINS, DOMAIN_DESTROY))
		MSTX_TOOL(mstxDomainDestroy, DOMAINS, DOMAIN_DESTROY)(domain);
}

MSTX_DECLSPEC void mstxDomainMarkA(mstxDomainHandle_t domain, const char *message,
				   aclrtStream stream)
{
	if (MSTX_IS_IDLE())
		return;
	if (!mstxHasTool())
		mstxProbeV1(MSTX_PROBED_MARK, domain, (uintptr_t)message, 0, 0);
	else if (MSTX_TOOL(mstxDomainMarkA, DOMAINS, DOMAIN_MARK))
		MSTX_TOOL(mstxDomainMarkA, DOMAINS, DOMAIN_MARK)(domain, message, stream);
}

MSTX_DECLSPEC mstxRangeId mstxDomainRangeStartA(mstxDomainHandle_t domain, const char *message,
						aclrtStream stream)
{
	if (MSTX_IS_IDLE())
		return 0;
	if (!mstxHasTool())
		return mstxStartProbed(domain, message);
	if (!MSTX_TOOL(mstxDomainRangeStartA, DOMAINS, DOMAIN_RANGE_START))
		return 0;
	return MSTX_TOOL(mstxDomainRangeStartA, DOMAINS, DOMAIN_RANGE_START)(domain, message,
									     stream);
}

MSTX_DECLSPEC void mstxDomainRangeEnd(mstxDomainHandle_t domain, mstxRangeId id)
{
	if (MSTX_IS_IDLE())
		return;
	if (!mstxHasTool())
		mstxProbeV1(MSTX_PROBED_RANGE_END, NULL, 0, id, 0);
	else if (MSTX_TOOL(mstxDomainRangeEnd, DOMAINS, DOMAIN_RANGE_END))
		MSTX_TOOL(mstxDomainRangeEnd, DOMAINS, DOMAIN_RANGE_END)(domain, id);
}

MSTX_DECLSPEC mstxMemHeapHandle_t mstxMemHeapRegister(mstxDomainHandle_t domain,
						      const mstxMemHeapDesc_t *desc)
{
	const mstxMemVirtualRangeDesc_t *range;

	if (mstxHasTool()) {
		if (!MSTX_TOOL(mstxMemHeapRegister, MEMORY, HEAP_REGISTER))
			return NULL;
		return MSTX_TOOL(mstxMemHeapRegister, MEMORY, HEAP_REGISTER)(domain, desc);
	}
	if (!desc || desc->type != MSTX_MEM_TYPE_VIRTUAL_ADDRESS || !desc->typeSpecificDesc) {
		mstxProbeV1(MSTX_PROBED_BAD_DESCRIPTOR, NULL, 0, 0, 0);
		return NULL;
	}
	range = (const mstxMemVirtualRangeDesc_t *)desc->typeSpecificDesc;
	mstxProbeV1(MSTX_PROBED_HEAP_REGISTER, domain, (uintptr_t)range->ptr, range->size,
		    range->deviceId);
	return (mstxMemHeapHandle_t)MSTX_INVERT(range->ptr);
}

MSTX_DECLSPEC void mstxMemHeapUnregister(mstxDomainHandle_t domain, mstxMemHeapHandle_t heap)
{
	if (MSTX_IS_IDLE())
		return;
	if (!mstxHasTool())
		mstxProbeV1(MSTX_PROBED_HEAP_UNREGISTER, domain, MSTX_INVERT(heap), 0, 0);
	else if (MSTX_TOOL(mstxMemHeapUnregister, MEMORY, HEAP_UNREGISTER))
		MSTX_TOOL(mstxMemHeapUnregister, MEMORY, HEAP_UNREGISTER)(domain, heap);
}

MSTX_OUT_OF_LINE void mstxRegisterProbed(mstxDomainHandle_t domain,
					 const mstxMemRegionsRegisterBatch_t *batch)
{
	const mstxMemVirtualRangeDesc_t *ranges;
	size_t i;

	if (!mstxGateV1.half.probes)
		return;
	if (!batch || batch->regionType != MSTX_MEM_TYPE_VIRTUAL_ADDRESS ||
	    (batch->regionCount && !batch->regionDescArray)) {
		mstxProbeV1(MSTX_PROBED_BAD_DESCRIPTOR, NULL, 0, 0, 0);
		return;
	}
	ranges = (const mstxMemVirtualRangeDesc_t *)batch->regionDescArray;
	for (i = 0; i < batch->regionCount; i++) {
		mstxProbeV1(MSTX_PROBED_REGION_REGISTER, domain, (uintptr_t)ranges[i].ptr,
			    ranges[i].size, MSTX_INVERT(batch->heap));
		if (batch->regionHandleArrayOut)
			batch->regionHandleArrayOut[i] =
				(mstxMemRegionHandle_t)MSTX_INVERT(ranges[i].ptr);
	}
}

MSTX_DECLSPEC void mstxMemRegionsRegister(mstxDomainHandle_t domain,
					  const mstxMemRegionsRegisterBatch_t *batch)
{
	if (MSTX_IS_IDLE())
		return;
	if (!mstxHasTool())
		mstxRegisterProbed(domain, batch);
	else if (MSTX_TOOL(mstxMemRegionsRegister, MEMORY, REGIONS_REGISTER))
		MSTX_TOOL(mstxMemRegionsRegister, MEMORY, REGIONS_REGISTER)(domain, batch);
}

MSTX_OUT_OF_LINE void mstxUnregisterProbed(mstxDomainHandle_t domain,
					   const mstxMemRegionsUnregisterBatch_t *batch)
{
	size_t i;

	if (!mstxGateV1.half.probes)
		return;
	if (!batch || (batch->refCount && !batch->refArray)) {
		mstxProbeV1(MSTX_PROBED_BAD_DESCRIPTOR, NULL, 0, 0, 0);
		return;
	}
	for (i = 0; i < batch->refCount; i++) {
		const mstxMemRegionRef_t *ref = &batch->refArray[i];
		uintptr_t address = ref->refType == MSTX_MEM_REGION_REF_TYPE_HANDLE
					    ? MSTX_INVERT(ref->handle)
					    : (uintptr_t)ref->pointer;

		mstxProbeV1(MSTX_PROBED_REGION_UNREGISTER, domain, address, 0, 0);
	}
}

MSTX_DECLSPEC void mstxMemRegionsUnregister(mstxDomainHandle_t domain,
					    const mstxMemRegionsUnregisterBatch_t *batch)
{
	if (MSTX_IS_IDLE())
		return;
	if (!mstxHasTool())
		mstxUnregisterProbed(domain, batch);
	else if (MSTX_TOOL(mstxMemRegionsUnregister, MEMORY, REGIONS_UNREGISTER))
		MSTX_TOOL(mstxMemRegionsUnregister, MEMORY, REGIONS_UNREGISTER)(domain, batch);
}

MSTX_DECLSPEC void mstxMemPermissionsAssign(mstxDomainHandle_t domain,
					    const mstxMemPermissionsAssignBatch_t *batch)
{
	if (!MSTX_IS_IDLE() && mstxHasTool() &&
	    MSTX_TOOL(mstxMemPermissionsAssign, MEMORY, PERMISSIONS_ASSIGN))
		MSTX_TOOL(mstxMemPermissionsAssign, MEMORY, PERMISSIONS_ASSIGN)(domain, batch);
}

#ifdef __cplusplus
}
#endif

#endif
