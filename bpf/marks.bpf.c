/*
 * mstx calls by uprobes. A message is often a literal on a page never touched. Where the program
 * cannot sleep to bring that in, the thread is held while the collector reads it.
 */
#include "probe.h"

#include "mark_events.h"
#include "mstx/mstx_protocol.h"
#include "unwind/scratch.h"

/* A bad pointer looks the same as an untouched page, and may come again and again. */
#define TEXT_HOLD_PERIOD_NS 100000000ULL
#define TEXT_HOLD_BURST 64

#define MAX_BATCH (1 << 20)
/* The rest of a batch is counted as lost. */
#define MOST_ITEMS_SENT (FALLBACKS ? 1024 : MAX_BATCH)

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

#define copy_from_app(to, address) read_from_app(to, sizeof(*(to)), address)

/* Returns its length. Text that runs into unmapped memory is cut there. */
static __always_inline __u32 read_mark_text(char *to, __u64 address, __u8 *flags)
{
	__u64 next_page = (address | (settings.page_size - 1)) + 1;
	long size = bpf_probe_read_user_str(to, MAX_PROBED_TEXT + 2, (const void *)address);
	__u64 length;
	char byte;

	if (size <= 0) {
		if (!address || lacks(FEATURE_SLEEPABLE_UPROBES) ||
		    !copy_from_app(&byte, address)) {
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
	return read_from_app(to, length, address) ? length : 0;
}

/* Returns the event's size. */
static __always_inline __u64 fill_mark(struct mark_probe_event *event, __u16 call, __u64 first,
				       __u64 second, __u64 third)
{
	__u64 size = __builtin_offsetof(struct mark_probe_event, text) + event->domain_bytes +
		     event->message_bytes;

	event->header.subtype = call;
	event->first = first;
	event->second = second;
	event->third = third;
	return STACK_CLAMP(size, sizeof(*event));
}

static __always_inline void send_mark(struct mark_probe_event *event, __u16 call, __u64 first,
				      __u64 second, __u64 third)
{
	if (!send_event(&event->header, fill_mark(event, call, first, second, third), SEND_IF_ROOM))
		count_loss(LOSS_MARK);
}

static __always_inline bool wants_hold(const struct mark_probe_event *event, __u64 message)
{
	struct probed_thread *thread;

	if (!lacks(FEATURE_SLEEPABLE_UPROBES) || (!(event->flags & MARK_TEXT_IS_NULL && message) &&
						  event->domain_state != DOMAIN_UNREADABLE))
		return false;
	thread = probed_thread();
	return thread && take_token(&thread->text_budget_ns, bpf_ktime_get_ns(),
				    TEXT_HOLD_PERIOD_NS, TEXT_HOLD_BURST);
}

static __always_inline void send_call(struct pt_regs *regs, struct mark_probe_event *event,
				      __u16 call, __u64 domain, __u64 first, __u64 second,
				      __u64 third)
{
	__u64 offset = 0;

	if (domain) {
		__u8 flags = 0;

		offset = read_mark_text(event->text, domain, &flags);
		event->domain_state = flags & MARK_TEXT_IS_NULL ? DOMAIN_UNREADABLE : DOMAIN_NAMED;
		event->domain_bytes = offset;
		event->domain_address = domain;
	}
	barrier_var(offset);
	if ((call == MSTX_PROBED_MARK || call == MSTX_PROBED_RANGE_START) &&
	    offset <= MAX_PROBED_TEXT)
		event->message_bytes = read_mark_text(event->text + offset, first, &event->flags);
	if (!wants_hold(event, first))
		send_mark(event, call, first, second, third);
	else if (!send_and_hold(regs, &event->header, fill_mark(event, call, first, second, third)))
		count_loss(LOSS_MARK);
}

/* The app has just written its items, but a global function may not sleep in every program. */
#define copy_item(to, address)                                                        \
	(FALLBACKS ? !bpf_probe_read_user(to, sizeof(*(to)), (const void *)(address)) \
		   : copy_from_app(to, address))

/* Returns false if the item cannot be read. Global, so that a loop need not verify it each time. */
#if FALLBACKS
__noinline
#else
static
#endif
	int
	send_item(__u64 probe, __u64 items, __u32 index)
{
	struct probed_thread *thread = probed_thread();
	struct mark_probe_event *event = thread ? scratch_of(thread, SCRATCH_FOR_MARKS) : NULL;
	struct mstx_reference reference;
	struct mstx_range range;
	bool is_read;

	if (!event)
		return false;
	if (probe == PROBE_REGIONS_REGISTER) {
		is_read = copy_item(&range, items + index * sizeof(range));
		send_mark(event, is_read ? MSTX_PROBED_REGION_REGISTER : MSTX_PROBED_BAD_DESCRIPTOR,
			  range.address, range.size, MARK_NO_POOL);
		return is_read;
	}
	is_read = copy_item(&reference, items + index * sizeof(reference));
	/* Without a tool, the library gave out no handles, so a reference by handle means nothing.
	 */
	send_mark(event,
		  is_read && !reference.is_handle ? MSTX_PROBED_REGION_UNREGISTER
						  : MSTX_PROBED_BAD_DESCRIPTOR,
		  reference.value, 0, 0);
	return is_read;
}

struct mark_batch {
	__u64 probe, items;
};

static long send_next_item(__u32 index, struct mark_batch *batch)
{
	return !send_item(batch->probe, batch->items, index);
}

static __always_inline bool send_batch(__u64 probe, __u64 items, __u64 count)
{
	struct mark_batch batch = { probe, items };

	if (count > MAX_BATCH)
		return false;
	if (count > MOST_ITEMS_SENT)
		count_losses(LOSS_MARK_ITEMS, count - MOST_ITEMS_SENT);
	BOUNDED_LOOP(count, MOST_ITEMS_SENT, send_next_item, &batch);
	return true;
}

/* Returns false for a bad descriptor. */
static __always_inline bool send_memory_call(struct mark_probe_event *event, __u64 probe,
					     __u64 argument)
{
	struct mstx_unregistration unregistration;
	struct mstx_registration registration;
	struct mstx_range range;
	struct mstx_heap heap;
	__u64 count, items;

	if (probe == PROBE_HEAP_REGISTER) {
		if (!copy_from_app(&heap, argument) || heap.type ||
		    !copy_from_app(&range, heap.range))
			return false;
		send_mark(event, MSTX_PROBED_HEAP_REGISTER, range.address, range.size,
			  range.device);
		return true;
	}
	if (probe == PROBE_REGIONS_REGISTER) {
		if (!copy_from_app(&registration, argument) || registration.type)
			return false;
		count = registration.count;
		items = registration.ranges;
	} else {
		if (!copy_from_app(&unregistration, argument))
			return false;
		count = unregistration.count;
		items = unregistration.references;
	}
	return send_batch(probe, items, count);
}

SEC("uprobe")
int BPF_KPROBE(on_mstx_call, __u64 argument1, __u64 argument2, __u64 argument3, __u64 argument4,
	       __u64 argument5)
{
	struct probed_thread *thread = probed_thread();
	__u64 probe = probe_cookie(ctx);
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
		send_call(ctx, event, argument1, argument2, argument3, argument4, argument5);
	else if (probe < PROBE_END)
		send_call(ctx, event,
			  probe < PROBE_START ? MSTX_PROBED_MARK : MSTX_PROBED_RANGE_START, 0,
			  probe == PROBE_MARK || probe == PROBE_START ? argument1 : argument2, 0,
			  0);
	else if (probe == PROBE_END)
		send_mark(event, MSTX_PROBED_RANGE_END, 0, 0, 0);
	else if (!send_memory_call(event, probe, argument2))
		send_mark(event, MSTX_PROBED_BAD_DESCRIPTOR, 0, 0, 0);
	return 0;
}
