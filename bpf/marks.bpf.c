/* mstx calls by uprobes. Sleepable, since a message is often a literal on a page never touched. */
#include "probed_thread.h"

#include "mark_events.h"
#include "mstx/mstx_protocol.h"

#define MAX_BATCH (1 << 20)

_Static_assert(sizeof(struct mark_probe_event) <= sizeof(struct probe_scratch), "must fit");

/* The structures of mstx/ms_tools_ext.h, which BPF code cannot include. */
struct mstx_range {
	__u32 device;
	__u64 address, size;
};

struct mstx_heap {
	__u32 usage, type;
	__u64 range;
};

struct mstx_registration {
	__u64 heap;
	__u32 type;
	__u64 count, ranges;
};

struct mstx_unregistration {
	__u64 count, references;
};

struct mstx_reference {
	__u32 is_handle;
	__u64 value;
};

#define copy_from_app(to, address) (!bpf_copy_from_user(to, sizeof(*(to)), (const void *)(address)))

/* Returns its length. Text that runs into unmapped memory is cut there. */
static __always_inline __u32 read_mark_text(char *to, __u64 address, __u8 *flags)
{
	__u64 next_page = (address | (settings.page_size - 1)) + 1;
	long size = bpf_probe_read_user_str(to, MAX_PROBED_TEXT + 2, (const void *)address);
	__u64 length;
	char byte;

	if (size <= 0) {
		if (!address || !copy_from_app(&byte, address)) {
			*flags |= MARK_TEXT_IS_NULL;
			return 0;
		}
		(void)copy_from_app(&byte, next_page);
		size = bpf_probe_read_user_str(to, MAX_PROBED_TEXT + 2, (const void *)address);
	}
	if (size > 0 && size <= MAX_PROBED_TEXT + 1)
		return size - 1;
	*flags |= MARK_TEXT_IS_CUT;
	if (size > 0)
		return MAX_PROBED_TEXT;
	length = next_page - address;
	barrier_var(length);
	if (length > MAX_PROBED_TEXT)
		length = MAX_PROBED_TEXT;
	return bpf_copy_from_user(to, length, (const void *)address) ? 0 : length;
}

static __always_inline void send_mark(struct mark_probe_event *event, __u16 call, __u64 first,
				      __u64 second, __u64 third)
{
	__u64 size = __builtin_offsetof(struct mark_probe_event, text) + event->domain_bytes +
		     event->message_bytes;

	event->header.subtype = call;
	event->first = first;
	event->second = second;
	event->third = third;
	barrier_var(size);
	if (size > sizeof(*event) || !send_event(&event->header, size, SEND_IF_ROOM))
		count_loss(LOSS_MARK);
}

static __always_inline void send_call(struct mark_probe_event *event, __u16 call, __u64 domain,
				      __u64 first, __u64 second, __u64 third)
{
	__u64 offset = 0;

	if (domain) {
		__u8 flags = 0;

		offset = read_mark_text(event->text, domain, &flags);
		event->domain_state = flags & MARK_TEXT_IS_NULL ? DOMAIN_UNREADABLE : DOMAIN_NAMED;
		event->domain_bytes = offset;
	}
	barrier_var(offset);
	if ((call == MSTX_PROBED_MARK || call == MSTX_PROBED_RANGE_START) &&
	    offset <= MAX_PROBED_TEXT)
		event->message_bytes = read_mark_text(event->text + offset, first, &event->flags);
	send_mark(event, call, first, second, third);
}

struct mark_batch {
	struct mark_probe_event *event;
	__u64 items;
};

static long send_registration(__u32 index, struct mark_batch *batch)
{
	struct mstx_range range;
	bool is_read = copy_from_app(&range, batch->items + index * sizeof(range));

	send_mark(batch->event, is_read ? MSTX_PROBED_REGION_REGISTER : MSTX_PROBED_BAD_DESCRIPTOR,
		  range.address, range.size, MARK_NO_POOL);
	return !is_read;
}

/* Without a tool, the library gave out no handles, so a reference by handle means nothing. */
static long send_unregistration(__u32 index, struct mark_batch *batch)
{
	struct mstx_reference reference;
	bool is_read = copy_from_app(&reference, batch->items + index * sizeof(reference));

	send_mark(batch->event,
		  is_read && !reference.is_handle ? MSTX_PROBED_REGION_UNREGISTER
						  : MSTX_PROBED_BAD_DESCRIPTOR,
		  reference.value, 0, 0);
	return !is_read;
}

/* Returns false for a bad descriptor. */
static __always_inline bool send_memory_call(struct mark_probe_event *event, __u64 probe,
					     __u64 argument)
{
	struct mark_batch batch = { .event = event };
	struct mstx_unregistration unregistration;
	struct mstx_registration registration;
	struct mstx_range range;
	struct mstx_heap heap;

	if (probe == PROBE_HEAP_REGISTER) {
		if (!copy_from_app(&heap, argument) || heap.type ||
		    !copy_from_app(&range, heap.range))
			return false;
		send_mark(event, MSTX_PROBED_HEAP_REGISTER, range.address, range.size,
			  range.device);
		return true;
	}
	if (probe == PROBE_REGIONS_REGISTER) {
		if (!copy_from_app(&registration, argument) || registration.type ||
		    registration.count > MAX_BATCH)
			return false;
		batch.items = registration.ranges;
		return bpf_loop(registration.count, send_registration, &batch, 0) >= 0;
	}
	if (!copy_from_app(&unregistration, argument) || unregistration.count > MAX_BATCH)
		return false;
	batch.items = unregistration.references;
	return bpf_loop(unregistration.count, send_unregistration, &batch, 0) >= 0;
}

SEC("uprobe.s")
int BPF_KPROBE(on_mstx_call, __u64 argument1, __u64 argument2, __u64 argument3, __u64 argument4,
	       __u64 argument5)
{
	struct probed_thread *thread = probed_thread();
	__u64 probe = bpf_get_attach_cookie(ctx);
	struct mark_probe_event *event;

	if (!thread)
		return 0;
	/* By thread and not by CPU, since a sleepable program may be preempted. */
	event = scratch_of(thread, SCRATCH_FOR_MARKS);
	if (!event) {
		count_loss(LOSS_MARK);
		return 0;
	}
	event->header = (struct event_header){ .thread = thread->serial, .type = EVENT_MARK };
	event->domain_bytes = event->message_bytes = 0;
	event->domain_state = DOMAIN_DEFAULT;
	event->flags = probe == PROBE_OWN_MSTX ? 0 : MARK_IS_GUESSED;

	if (probe == PROBE_OWN_MSTX)
		send_call(event, argument1, argument2, argument3, argument4, argument5);
	else if (probe < PROBE_END)
		send_call(event, probe < PROBE_START ? MSTX_PROBED_MARK : MSTX_PROBED_RANGE_START,
			  0, probe == PROBE_MARK || probe == PROBE_START ? argument1 : argument2, 0,
			  0);
	else if (probe == PROBE_END)
		send_mark(event, MSTX_PROBED_RANGE_END, 0, 0, 0);
	else if (!send_memory_call(event, probe, argument2))
		send_mark(event, MSTX_PROBED_BAD_DESCRIPTOR, 0, 0, 0);
	return 0;
}
