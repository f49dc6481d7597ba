/* The tool's side of mstx. A heap's or region's handle is its inverted address, never 0. */
#define MSTX_NO_IMPL
#include "mstx/ms_tools_ext.h"
#include "mstx/mstx_protocol.h"
#include "record/inject/marks_writer.h"

typedef int table_getter(int group, tool_function ***table, unsigned int *size);

EXPORTED int InitInjectionMstx(table_getter *get_table);

static struct mark_call call_in(mstxDomainHandle_t domain, enum mark_op op, uint64_t id)
{
	return (struct mark_call){ .op = op, .domain = (uintptr_t)domain, .id = id };
}

static void write_bare(mstxDomainHandle_t domain, enum mark_op op, uint64_t id)
{
	struct mark_call call = call_in(domain, op, id);

	write_call(&call, NULL);
}

static void get_tool_id(uint64_t *id)
{
	if (id)
		*id = MSTX_TOOL_MSPROF_ID;
}

static mstxDomainHandle_t create_domain(const char *name)
{
	return (mstxDomainHandle_t)write_text(call_in(NULL, MARK_CREATE_DOMAIN, 0), name);
}

static void destroy_domain(mstxDomainHandle_t domain)
{
	write_bare(domain, MARK_DESTROY_DOMAIN, 0);
}

static FREQUENT void mark_in(mstxDomainHandle_t domain, const char *message, aclrtStream stream)
{
	(void)stream;
	write_text(call_in(domain, MARK_INSTANT, 0), message);
}

static FREQUENT mstxRangeId start_in(mstxDomainHandle_t domain, const char *message,
				     aclrtStream stream)
{
	(void)stream;
	return write_text(call_in(domain, MARK_START, 0), message);
}

static FREQUENT void end_in(mstxDomainHandle_t domain, mstxRangeId id)
{
	(void)domain;
	write_range_end(id, 0);
}

static FREQUENT void mark(const char *message, aclrtStream stream)
{
	mark_in(NULL, message, stream);
}

static FREQUENT mstxRangeId start(const char *message, aclrtStream stream)
{
	return start_in(NULL, message, stream);
}

static FREQUENT void end(mstxRangeId id)
{
	end_in(NULL, id);
}

/* Returns its handle. */
static void *write_extent(mstxDomainHandle_t domain, enum mark_op op,
			  const mstxMemVirtualRangeDesc_t *range, mstxMemHeapHandle_t heap)
{
	struct mark_extent extent = { .size = range->size, .pool = ~(uintptr_t)heap };
	struct mark_call call = call_in(domain, op, (uintptr_t)range->ptr);

	call.number = range->deviceId;
	call.payload_bytes = sizeof(extent);
	write_call(&call, &extent);
	return (void *)~(uintptr_t)range->ptr;
}

static mstxMemHeapHandle_t register_heap(mstxDomainHandle_t domain, const mstxMemHeapDesc_t *desc)
{
	if (desc && desc->type == MSTX_MEM_TYPE_VIRTUAL_ADDRESS && desc->typeSpecificDesc)
		return write_extent(domain, MARK_ADD_POOL, desc->typeSpecificDesc, NULL);
	write_bare(NULL, MARK_BAD_DESCRIPTOR, 0);
	return NULL;
}

static void unregister_heap(mstxDomainHandle_t domain, mstxMemHeapHandle_t heap)
{
	write_bare(domain, MARK_REMOVE_POOL, ~(uintptr_t)heap);
}

static void register_regions(mstxDomainHandle_t domain, const mstxMemRegionsRegisterBatch_t *batch)
{
	if (!batch || batch->regionType != MSTX_MEM_TYPE_VIRTUAL_ADDRESS ||
	    (batch->regionCount && !batch->regionDescArray)) {
		write_bare(NULL, MARK_BAD_DESCRIPTOR, 0);
		return;
	}
	for (size_t i = 0; i < batch->regionCount; i++) {
		const mstxMemVirtualRangeDesc_t *ranges = batch->regionDescArray;
		void *handle = write_extent(domain, MARK_ADD_REGION, &ranges[i], batch->heap);

		if (batch->regionHandleArrayOut)
			batch->regionHandleArrayOut[i] = handle;
	}
}

static void unregister_regions(mstxDomainHandle_t domain,
			       const mstxMemRegionsUnregisterBatch_t *batch)
{
	if (!batch || (batch->refCount && !batch->refArray)) {
		write_bare(NULL, MARK_BAD_DESCRIPTOR, 0);
		return;
	}
	for (size_t i = 0; i < batch->refCount; i++) {
		const mstxMemRegionRef_t *ref = &batch->refArray[i];
		bool is_handle = ref->refType == MSTX_MEM_REGION_REF_TYPE_HANDLE;

		write_bare(domain, MARK_REMOVE_REGION,
			   is_handle ? ~(uintptr_t)ref->handle : (uintptr_t)ref->pointer);
	}
}

static const struct tool_slot slots[] = {
	TOOL_SLOT(MSTX_GROUP_CORE, MSTX_SLOT_MARK, mark),
	TOOL_SLOT(MSTX_GROUP_CORE, MSTX_SLOT_RANGE_START, start),
	TOOL_SLOT(MSTX_GROUP_CORE, MSTX_SLOT_RANGE_END, end),
	TOOL_SLOT(MSTX_GROUP_CORE, MSTX_SLOT_TOOL_ID, get_tool_id),
	TOOL_SLOT(MSTX_GROUP_DOMAINS, MSTX_SLOT_DOMAIN_CREATE, create_domain),
	TOOL_SLOT(MSTX_GROUP_DOMAINS, MSTX_SLOT_DOMAIN_DESTROY, destroy_domain),
	TOOL_SLOT(MSTX_GROUP_DOMAINS, MSTX_SLOT_DOMAIN_MARK, mark_in),
	TOOL_SLOT(MSTX_GROUP_DOMAINS, MSTX_SLOT_DOMAIN_RANGE_START, start_in),
	TOOL_SLOT(MSTX_GROUP_DOMAINS, MSTX_SLOT_DOMAIN_RANGE_END, end_in),
	TOOL_SLOT(MSTX_GROUP_MEMORY, MSTX_SLOT_HEAP_REGISTER, register_heap),
	TOOL_SLOT(MSTX_GROUP_MEMORY, MSTX_SLOT_HEAP_UNREGISTER, unregister_heap),
	TOOL_SLOT(MSTX_GROUP_MEMORY, MSTX_SLOT_REGIONS_REGISTER, register_regions),
	TOOL_SLOT(MSTX_GROUP_MEMORY, MSTX_SLOT_REGIONS_UNREGISTER, unregister_regions),
};

/* An older client has shorter tables, and may refuse a group. */
int InitInjectionMstx(table_getter *get_table)
{
	if (!get_table || !writer_is_connected())
		return MSTX_FAIL;
	for (size_t i = 0; i < sizeof(slots) / sizeof(*slots); i++) {
		tool_function **table = NULL;
		unsigned int size = 0;

		if (get_table(slots[i].group, &table, &size) == MSTX_SUCCESS)
			fill_slot(&slots[i], table, size);
	}
	return MSTX_SUCCESS;
}

/* The dynamic loader runs this once, whichever threads and modules load the library. */
static __attribute__((constructor)) void connect_at_load(void)
{
	writer_connect(ARENA_VARIABLE);
}
