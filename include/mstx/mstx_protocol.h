/*
 * How the calls of ms_tools_ext.h reach a tool. Programs are built with these numbers, so they
 * never change. SPDX-License-Identifier: BSD-2-Clause
 */
#ifndef MSTX_PROTOCOL_H
#define MSTX_PROTOCOL_H

/* An injected tool fills in tables of functions, by group and then by index. */
enum {
	MSTX_GROUP_CORE = 1,
	MSTX_GROUP_DOMAINS,
	MSTX_GROUP_MEMORY,
	MSTX_GROUPS
};

enum {
	MSTX_SLOT_MARK = 1,
	MSTX_SLOT_RANGE_START,
	MSTX_SLOT_RANGE_END,
	MSTX_SLOT_TOOL_ID,
	MSTX_CORE_SLOTS
};

enum {
	MSTX_SLOT_DOMAIN_CREATE = 1,
	MSTX_SLOT_DOMAIN_DESTROY,
	MSTX_SLOT_DOMAIN_MARK,
	MSTX_SLOT_DOMAIN_RANGE_START,
	MSTX_SLOT_DOMAIN_RANGE_END,
	MSTX_DOMAIN_SLOTS
};

enum {
	MSTX_SLOT_HEAP_REGISTER = 1,
	MSTX_SLOT_HEAP_UNREGISTER,
	MSTX_SLOT_REGIONS_REGISTER,
	MSTX_SLOT_REGIONS_UNREGISTER,
	MSTX_SLOT_PERMISSIONS_ASSIGN,
	MSTX_MEMORY_SLOTS
};

/*
 * A tool that attaches puts a uprobe on the start of the first section, with the start of the
 * second as its reference counter. Section names outlast stripping.
 */
#define MSTX_PROBE_SECTION "mstx_probe_v1"
#define MSTX_GATE_SECTION "mstx_gate_v1"

/* The probed function gets one of these, the domain's name or NULL, and what follows here. */
enum mstxProbedCall {
	MSTX_PROBED_MARK = 1,	       /* message */
	MSTX_PROBED_RANGE_START,       /* message, id */
	MSTX_PROBED_RANGE_END,	       /* 0, id */
	MSTX_PROBED_DOMAIN_CREATE,     /* nothing */
	MSTX_PROBED_DOMAIN_DESTROY,    /* nothing */
	MSTX_PROBED_HEAP_REGISTER,     /* address, size, device */
	MSTX_PROBED_HEAP_UNREGISTER,   /* address */
	MSTX_PROBED_REGION_REGISTER,   /* address, size, the heap's address */
	MSTX_PROBED_REGION_UNREGISTER, /* address */
	MSTX_PROBED_BAD_DESCRIPTOR     /* nothing */
};

#endif
