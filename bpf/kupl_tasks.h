/* Learns a KUPL task's function and name as it is submitted, and has the collector probe code. */
#pragma once

#include "probe.h"
#include "stack.h"

#include "kupl_events.h"

#define KUPL_SINGLE_TASK 0
#define KUPL_TASK_LOOP 2
#define KUPL_HAS_NAME 1

struct kupl_task_key {
	__u64 image, function, arguments;
};

/* How every description of a task begins. A loop's has no name. */
struct kupl_description {
	__u64 field_mask, function, arguments, name;
};

MAP_OF(kupl_places, BPF_MAP_TYPE_LRU_HASH, struct kupl_place, __u8, 1, 0);
MAP_OF(kupl_tasks, BPF_MAP_TYPE_LRU_HASH, struct kupl_task_key, __u32, 1, 0);
MAP_OF(kupl_names, BPF_MAP_TYPE_HASH, __u32, __u8, 1, 0);

static __always_inline __u64 kupl_image(void)
{
	return stack_image_of(current_task());
}

static __always_inline enum kupl_probe_status kupl_status_of(const struct kupl_place *place)
{
	const __u8 *status = bpf_map_lookup_elem(&kupl_places, place);

	return status ? *status : KUPL_UNKNOWN;
}

/* Holds the thread until there is a probe with this cookie at the address. */
static __noinline enum kupl_probe_status kupl_await_probe(struct pt_regs *regs, __u32 serial,
							  __u64 address, __u64 cookie)
{
	struct kupl_place_event event = {
		.header = { .type = EVENT_PROBE, .subtype = PROBE_KUPL_PLACE, .thread = serial },
		.place = { kupl_image(), address & UNWIND_CODE_MASK, cookie },
	};
	const enum kupl_probe_status status = kupl_status_of(&event.place);

	if (status)
		return status;
	send_and_hold(regs, &event.header, sizeof(event));
	return kupl_status_of(&event.place);
}

/* Returns 0 if the name cannot be kept. */
static __noinline __u32 kupl_number_name(__u32 serial, __u64 address)
{
	struct kupl_name_event event = {
		.header = { .type = EVENT_PROBE, .subtype = PROBE_KUPL_NAME, .thread = serial },
	};
	const __u8 present = 1;
	__u64 hash = 0;
	__u32 number;

	/* The first byte brings in a page that the app has not touched. */
	if (!read_from_app(event.text, 1, address)) {
		if (!lacks(FEATURE_SLEEPABLE_UPROBES) || !address)
			return 0;
		event.address = address;
		hash = stack_mix(kupl_image(), address);
	} else if (bpf_probe_read_user_str(event.text, sizeof(event.text), (const void *)address) <
		   2) {
		return 0;
	}
	for (int i = 0; i < KUPL_NAME_BYTES / 8; i++)
		hash = stack_mix(hash, ((const __u64 *)event.text)[i]);
	event.number = number = hash >> 32 | KUPL_NAME_BIT;
	if (bpf_map_lookup_elem(&kupl_names, &number))
		return number;
	if (bpf_map_update_elem(&kupl_names, &number, &present, BPF_ANY) == 0) {
		if (send_event(&event.header, sizeof(event), event.address ? SEND_NOW : SEND_LATER))
			return number;
		bpf_map_delete_elem(&kupl_names, &number);
	}
	count_loss(LOSS_KUPL_NAME);
	return 0;
}

/* Tasks that share a function are told apart by their argument, unless KUPL has copied that. */
static __always_inline __u32 kupl_name_of_task(__u64 function, __u64 arguments)
{
	struct kupl_task_key key = { kupl_image(), function, arguments };
	const __u32 *name = bpf_map_lookup_elem(&kupl_tasks, &key);

	key.arguments = ~0ULL;
	name = name ?: bpf_map_lookup_elem(&kupl_tasks, &key);
	return name ? *name : 0;
}

static __always_inline void kupl_learn_task(struct pt_regs *regs, __u32 serial, __u64 address,
					    bool may_have_name)
{
	struct kupl_description task = { 0 };
	struct kupl_task_key key;
	__u32 name = 0;

	if (!read_from_app(&task, sizeof(task), address) || !task.function)
		return;
	if (may_have_name && task.field_mask & KUPL_HAS_NAME)
		name = kupl_number_name(serial, task.name);
	key = (struct kupl_task_key){ kupl_image(), task.function, task.arguments };
	bpf_map_update_elem(&kupl_tasks, &key, &name, BPF_ANY);
	key.arguments = ~0ULL;
	bpf_map_update_elem(&kupl_tasks, &key, &name, BPF_ANY);
	kupl_await_probe(regs, serial, task.function,
			 KUPL_COOKIE(KUPL_AT_USER_FUNCTION, KUPL_TASK_EXECUTE));
}

/* At the entry of a public call, whose second argument leads to the user's function. */
static __always_inline void kupl_learn(struct pt_regs *regs, __u32 serial, __u32 message)
{
	struct {
		__u32 type;
		__u64 description;
	} info = { KUPL_SINGLE_TASK, PT_REGS_PARM2(regs) };

	if (message == KUPL_PARALLEL_FOR || message == KUPL_PARALLEL_FOR_REDUCE) {
		if (info.description)
			kupl_await_probe(regs, serial, info.description,
					 KUPL_COOKIE(KUPL_AT_USER_FUNCTION, KUPL_LOOP_EXECUTE));
		return;
	}
	if (message < KUPL_GRAPH_SUBMIT || message > KUPL_SGRAPH_ADD_NODE ||
	    (message == KUPL_GRAPH_SUBMIT && !read_from_app(&info, sizeof(info), info.description)))
		return;
	if (info.type == KUPL_SINGLE_TASK || info.type == KUPL_TASK_LOOP)
		kupl_learn_task(regs, serial, info.description, info.type == KUPL_SINGLE_TASK);
}
