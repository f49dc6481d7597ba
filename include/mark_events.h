/* An mstx call as a uprobe saw it. */
#pragma once

#include "event.h"
#include "mark_calls.h"

/* An event is built in task storage, of which newer kernels give less than a page. */
#define MAX_PROBED_TEXT 1920

/* The probe's cookie. Any but the first is a call in another's header or library. */
enum mark_probe {
	PROBE_OWN_MSTX,
	PROBE_MARK,
	PROBE_DOMAIN_MARK,
	PROBE_START,
	PROBE_DOMAIN_START,
	PROBE_END,
	PROBE_HEAP_REGISTER,
	PROBE_REGIONS_REGISTER,
	PROBE_REGIONS_UNREGISTER,
};

enum domain_state {
	DOMAIN_DEFAULT,
	DOMAIN_NAMED,
	DOMAIN_UNREADABLE
};

/* header.subtype is an enum mstxProbedCall, which says what the three values are. */
struct mark_probe_event {
	struct event_header header;
	__u64 first, second, third;
	__u64 domain_address;
	__u16 domain_bytes, message_bytes;
	__u8 domain_state; /* enum domain_state */
	__u8 flags;	   /* enum mark_flag */
	__u8 unused[2];
	char text[2 * (MAX_PROBED_TEXT + 2)]; /* the domain's name, then the message; no NULs */
};
