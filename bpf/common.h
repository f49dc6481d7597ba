/* What all the programs share: the settings, the ring buffers, and the counts of losses. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "event.h"
#include "fallbacks.h"
#include "settings.h"

#define MAP_OF(name, map_type, key_type, value_type, entries, flags) \
	struct {                                                     \
		__uint(type, map_type);                              \
		__type(key, key_type);                               \
		__type(value, value_type);                           \
		__uint(max_entries, entries);                        \
		__uint(map_flags, flags);                            \
	} name SEC(".maps")

/* Fixed before loading, so the verifier drops the code that a run does not need. */
const volatile struct settings settings SEC(".rodata.settings") = {};

MAP_OF(losses, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, __u64, LOSS_KINDS, 0);

static __always_inline void count_losses(enum loss_kind kind, __u64 lost)
{
	__u32 key = kind;
	__u64 *count = bpf_map_lookup_elem(&losses, &key);

	if (count)
		__sync_fetch_and_add(count, lost);
}

#define count_loss(kind) count_losses(kind, 1)

/* A token bucket: allows one each `gap_ns`, after a burst. `budget_ns` is its state. */
static __always_inline bool take_token(__u64 *budget_ns, __u64 now, __u64 gap_ns, __u64 burst)
{
	if (*budget_ns > now + burst * gap_ns)
		return false;
	*budget_ns = (*budget_ns > now ? *budget_ns : now) + gap_ns;
	return true;
}

/* 0 if it cannot be read. */
static __always_inline __u64 kernel_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

/* Named maps, since each update of a map of maps would wait for RCU at start-up. */
#define EACH_RING(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DEFINE_RING(n)                              \
	struct {                                    \
		__uint(type, BPF_MAP_TYPE_RINGBUF); \
		__uint(max_entries, 65536);         \
	} ring_##n SEC(".maps");
EACH_RING(DEFINE_RING)

enum urgency {
	SEND_LATER, /* the collector polls, and is woken when the ring is filling */
	SEND_NOW,
	SEND_IF_ROOM, /* bulk data: refused once the ring is half full */
};

static __always_inline bool send_to(void *ring, void *event, __u64 size, enum urgency urgency)
{
	__u64 used = bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA);
	__u64 mark = settings.ring_bytes / 8;
	/* Once for each eighth of the ring, rather than for each record. */
	bool wake = urgency == SEND_NOW || (used & (mark - 1)) + size + BPF_RINGBUF_HDR_SZ >= mark;

	if (urgency == SEND_IF_ROOM && used > settings.ring_bytes / 2)
		return false;
	return !bpf_ringbuf_output(ring, event, size,
				   wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* Stamps and sends a record. Returns false if the ring is full: the caller counts that. */
static __noinline bool send_event(struct event_header *event, __u64 size, enum urgency urgency)
{
	__u32 ring = bpf_get_smp_processor_id() & settings.ring_mask;

	event->time_ns = bpf_ktime_get_ns();
#define SEND_TO_RING(n)                               \
	if ((n) <= settings.ring_mask && ring == (n)) \
		return send_to(&ring_##n, event, size, urgency);
	EACH_RING(SEND_TO_RING)
	return false;
}
