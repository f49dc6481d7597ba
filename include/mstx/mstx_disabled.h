/* Part of ms_tools_ext.h: the calls under MSTX_DISABLE. SPDX-License-Identifier: BSD-2-Clause */
#ifndef MSTX_DISABLED_H
#define MSTX_DISABLED_H

MSTX_DECLSPEC void mstxGetToolId(uint64_t *id)
{
	if (id)
		*id = MSTX_TOOL_INVALID_ID;
}

MSTX_DECLSPEC void mstxMarkA(const char *message, aclrtStream stream)
{
	(void)message;
	(void)stream;
}

MSTX_DECLSPEC mstxRangeId mstxRangeStartA(const char *message, aclrtStream stream)
{
	(void)message;
	(void)stream;
	return 0;
}

MSTX_DECLSPEC void mstxRangeEnd(mstxRangeId id)
{
	(void)id;
}

MSTX_DECLSPEC mstxDomainHandle_t mstxDomainCreateA(const char *name)
{
	(void)name;
	return NULL;
}

MSTX_DECLSPEC void mstxDomainDestroy(mstxDomainHandle_t domain)
{
	(void)domain;
}

MSTX_DECLSPEC void mstxDomainMarkA(mstxDomainHandle_t domain, const char *message,
				   aclrtStream stream)
{
	(void)domain;
	(void)message;
	(void)stream;
}

MSTX_DECLSPEC mstxRangeId mstxDomainRangeStartA(mstxDomainHandle_t domain, const char *message,
						aclrtStream stream)
{
	(void)domain;
	(void)message;
	(void)stream;
	return 0;
}

MSTX_DECLSPEC void mstxDomainRangeEnd(mstxDomainHandle_t domain, mstxRangeId id)
{
	(void)domain;
	(void)id;
}

MSTX_DECLSPEC mstxMemHeapHandle_t mstxMemHeapRegister(mstxDomainHandle_t domain,
						      const mstxMemHeapDesc_t *desc)
{
	(void)domain;
	(void)desc;
	return NULL;
}

MSTX_DECLSPEC void mstxMemHeapUnregister(mstxDomainHandle_t domain, mstxMemHeapHandle_t heap)
{
	(void)domain;
	(void)heap;
}

MSTX_DECLSPEC void mstxMemRegionsRegister(mstxDomainHandle_t domain,
					  const mstxMemRegionsRegisterBatch_t *batch)
{
	(void)domain;
	(void)batch;
}

MSTX_DECLSPEC void mstxMemRegionsUnregister(mstxDomainHandle_t domain,
					    const mstxMemRegionsUnregisterBatch_t *batch)
{
	(void)domain;
	(void)batch;
}

MSTX_DECLSPEC void mstxMemPermissionsAssign(mstxDomainHandle_t domain,
					    const mstxMemPermissionsAssignBatch_t *batch)
{
	(void)domain;
	(void)batch;
}

#endif
