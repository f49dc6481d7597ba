/* Taking a stack. */
#pragma once

#include "pids.h"
#include "stack_copy.h"
#include "stack_interpreter.h"
#include "stack_thread.h"
#include "stack_walk.h"

#define STACK_WAKER_DEPTH 128
/* Each CPU takes at most 10,000 wakers' stacks a second, in bursts of up to 1,000. */
#define STACK_WAKER_COST_NS 100000
#define STACK_WAKER_CREDIT_NS (1000 * STACK_WAKER_COST_NS)
/* Wake-ups this close together, from one place with one argument, are one broadcast. */
#define STACK_BROADCAST_NS 20000
#define STACK_FIRST_ARGUMENT (UNWIND_ARM64 ? 0 : 5)
#define STACK_HEAD_BYTES __builtin_offsetof(struct stack_frames_event, words)

/* NULL if a program that was preempted is using it. */
static __always_inline struct stack_scratch *stack_claim(enum stack_site site)
{
	struct stack_scratch *scratch = STACK_ELEMENT(stack_scratches, site);

	if (!scratch || *(volatile __u64 *)&scratch->busy) {
		count_loss(LOSS_STACK);
		return NULL;
	}
	*(volatile __u64 *)&scratch->busy = true;
	scratch->handle = site;
	return scratch;
}

static __always_inline __u64 stack_release(struct stack_scratch *scratch)
{
	__u64 key = *(volatile __u64 *)&scratch->stack.key;

	*(volatile __u64 *)&scratch->busy = false;
	return key;
}

static long stack_hash_kernel_frame(__u32 index, struct unwind_memory *memory)
{
	__u64 at = index;

	barrier_var(at);
	if (at < STACK_MAX_KERNEL_FRAMES)
		memory->scratch->hash =
			stack_mix(memory->scratch->hash, memory->scratch->stack.words[at]);
	return 0;
}

/* Starts a stack whose kernel frames, of that many bytes or an error, are in place. */
__noinline int stack_begin(scratch_handle handle, __u32 pid, __u32 site, long kernel_bytes)
{
	struct stack_scratch *scratch = scratch_at(handle);
	struct unwind_memory memory = { .scratch = scratch };
	struct stack_frames_event *stack;

	if (!scratch)
		return 0;
	stack = &scratch->stack;
	stack->key = stack->image = stack->generation = 0;
	stack->pid = pid;
	stack->limit = settings.stack_depth ?: 1;
	if (site == STACK_AT_WAKING && settings.stack_depth > STACK_WAKER_DEPTH)
		stack->limit = STACK_WAKER_DEPTH;
	stack->kernel_count = kernel_bytes > 0 ? kernel_bytes / 8UL : 0;
	stack->script_count = stack->user_count = 0;
	stack->outcome = UNWIND_COMPLETE;
	stack->flags = site == STACK_AT_SAMPLE || site == STACK_AT_ITERATOR ? 0 : STACK_FROM_HOOK;
	scratch->hash = stack->flags + 1;
	BOUNDED_LOOP(stack->kernel_count, STACK_MAX_KERNEL_FRAMES, stack_hash_kernel_frame,
		     &memory);
	return 0;
}

/* Sends the stack unless the collector has it. Leaves its key, or 0 if it is lost. */
__noinline int stack_finish(scratch_handle handle)
{
	struct stack_scratch *scratch = scratch_at(handle);
	struct stack_frames_event *stack;
	__u64 size, *seen;

	if (!scratch)
		return 0;
	stack = &scratch->stack;
	size = STACK_HEAD_BYTES +
	       8 * ((__u64)stack->kernel_count + stack->script_count + stack->user_count);
	if (stack->outcome == UNWIND_HAND_OVER) {
		if (stack_send(handle_of(scratch), STACK_EVENT_FRAMES, size, SEND_NOW))
			return 0;
	} else {
		stack->key =
			stack_mix(scratch->hash, stack->outcome << 8 | stack->flags) | 1ULL << 63;
		seen = stack_seen_slot(stack->key);
		if (!seen || *seen == stack->key)
			return 0;
		if (stack_send(handle_of(scratch), STACK_EVENT_FRAMES, size, SEND_LATER)) {
			*seen = stack->key;
			return 0;
		}
	}
	stack->key = 0;
	count_loss(LOSS_STACK);
	return 0;
}

/* Leaves no ranges if the collector has not loaded this image's tables, or has overwritten them. */
__noinline int stack_load_image(scratch_handle handle)
{
	struct stack_scratch *scratch = scratch_at(handle);
	const struct unwind_image *image;
	const struct unwind_range *head;

	if (!scratch)
		return 0;
	image = bpf_map_lookup_elem(&unwind_images, &(__u64){ scratch->stack.image });
	if (!image) {
		scratch->image.range_count = 0;
		scratch->image.interpreter.kind = INTERPRETER_NONE;
		return 0;
	}
	scratch->image = *image;
	head = STACK_ELEMENT(unwind_ranges, scratch->image.first_range - 1);
	if (head && head->start == scratch->image.generation)
		scratch->stack.generation = scratch->image.generation;
	else
		scratch->image.range_count = 0;
	return 0;
}

/* Whether a waker's stack is to be walked. If not, the key is the broadcast's, or 0. */
__noinline int stack_admit_waker(scratch_handle handle)
{
	struct stack_scratch *scratch = scratch_at(handle);
	__u64 now = bpf_ktime_get_ns(), place;
	const __u64 *slots;

	if (!scratch)
		return false;
	slots = scratch->state.registers.slots;
	place = stack_mix(stack_mix(scratch->hash, scratch->stack.image),
			  stack_mix(slots[UNWIND_SP], slots[STACK_FIRST_ARGUMENT]));
	if (place == scratch->last_waking_place &&
	    now - scratch->last_waking_ns < STACK_BROADCAST_NS) {
		scratch->last_waking_ns = now;
		scratch->stack.key = scratch->last_waking_key;
		return false;
	}
	if (scratch->waking_paid_ns < now)
		scratch->waking_paid_ns = now;
	if (scratch->waking_paid_ns - now > STACK_WAKER_CREDIT_NS) {
		count_loss(LOSS_WAKER_STACK);
		return false;
	}
	scratch->waking_paid_ns += STACK_WAKER_COST_NS;
	scratch->last_waking_place = place;
	return true;
}

/* Returns false if the stack is to have the kernel's frames alone. */
static __always_inline bool stack_load_user_side(struct stack_scratch *scratch,
						 struct task_struct *task)
{
	if (!scratch->stack.pid || !stack_has_user_side(task))
		return false;
	scratch->stack.image = stack_image_of(task);
	if (!stack_load_registers(scratch, task))
		scratch->stack.flags |= STACK_FOREIGN;
	return !stack_registers_are_stale(scratch, task);
}

static __always_inline void stack_take(struct unwind_memory *memory, struct task_struct *task,
				       enum stack_site site)
{
	struct stack_scratch *scratch = memory->scratch;

	if (!stack_load_user_side(scratch, task)) {
		if (scratch->stack.kernel_count)
			stack_finish(handle_of(scratch));
		return;
	}
	if (site == STACK_AT_WAKING && !stack_admit_waker(handle_of(scratch)))
		return;
	stack_load_probes(scratch, task);
	stack_load_image(handle_of(scratch));
	interpreter_walk(memory);
	unwind_walk(memory);
	if (scratch->stack.outcome == UNWIND_HAND_OVER)
		stack_hand_over(memory, task, site);
	stack_finish(handle_of(scratch));
	if (site == STACK_AT_WAKING) {
		scratch->last_waking_key = scratch->stack.key;
		scratch->last_waking_ns = bpf_ktime_get_ns();
	}
}

__noinline int stack_take_current(scratch_handle handle, __u32 site)
{
	struct stack_scratch *scratch = scratch_at(handle);
	struct unwind_memory memory = { .scratch = scratch };

	if (scratch)
		stack_take(&memory, current_task(), site);
	return 0;
}

/*
 * Takes the current thread's stack and returns its key, or 0 if there is none. Whatever the
 * collector needs to resolve the key is in a ring buffer on return. `pid` is the process as
 * unspool sees it, or 0 for the kernel's frames alone.
 */
static __always_inline __u64 stack_capture(void *ctx, __u32 pid, enum stack_site site)
{
	struct stack_scratch *scratch;
	long kernel_bytes = 0;

	if (!settings.stack_depth && site != STACK_AT_SAMPLE)
		return 0;
	scratch = stack_claim(site);
	if (!scratch)
		return 0;
	if (site != STACK_AT_PROBE && !settings.hides_kernel)
		kernel_bytes =
			bpf_get_stack(ctx, scratch->stack.words,
				      settings.stack_depth ? STACK_MAX_KERNEL_FRAMES * 8 : 8, 0);
	stack_begin(handle_of(scratch), pid, site, kernel_bytes);
	stack_take_current(handle_of(scratch), site);
	return stack_release(scratch);
}

/* Sends only the thread's registers. The collector reads the rest from its memory. */
static __always_inline void stack_leave_unread(struct stack_scratch *scratch,
					       struct task_struct *task, __u32 switches)
{
	if (stack_load_user_side(scratch, task)) {
		stack_load_probes(scratch, task);
		stack_load_image(handle_of(scratch));
		stack_begin_hand_over(scratch, STACK_AT_ITERATOR);
		scratch->stack.outcome = UNWIND_HAND_OVER;
		scratch->stack.flags |= STACK_UNREAD;
		scratch->state.tid = visible_tid(task);
		scratch->state.switches = switches;
		stack_send_registers(scratch);
	} else if (!scratch->stack.kernel_count) {
		return;
	}
	stack_finish(handle_of(scratch));
}

/* The same for another thread, which is blocked. `may_sleep` is known when compiling. */
static __always_inline __u64 stack_capture_blocked(struct task_struct *task, __u32 pid,
						   bool may_sleep)
{
	struct unwind_memory memory = { .task = task, .is_other = true };
	const __u32 switches = may_sleep ? 0 : FIELD(task, nvcsw) + FIELD(task, nivcsw);
	long kernel_bytes = 0;

	if (!settings.stack_depth)
		return 0;
	memory.scratch = stack_claim(STACK_AT_ITERATOR);
	if (!memory.scratch)
		return 0;
	if (!settings.hides_kernel && !lacks(FEATURE_BTF))
		kernel_bytes = bpf_get_task_stack(task, memory.scratch->stack.words,
						  STACK_MAX_KERNEL_FRAMES * 8, 0);
	stack_begin(handle_of(memory.scratch), pid, STACK_AT_ITERATOR, kernel_bytes);
	if (may_sleep)
		stack_take(&memory, task, STACK_AT_ITERATOR);
	else
		stack_leave_unread(memory.scratch, task, switches);
	return stack_release(memory.scratch);
}

/*
 * Tells the collector of a process's image, after an exec or at attach, so that its tables are
 * ready before its first stack. A script's frames cannot be added to a stack afterwards.
 */
static __always_inline void stack_announce(struct task_struct *task, __u32 pid)
{
	struct stack_image_event event = {
		.header = { .type = EVENT_STACK, .subtype = STACK_EVENT_IMAGE },
		.image = stack_image_of(task),
		.pid = pid,
	};

	send_event(&event.header, sizeof(event), SEND_NOW);
}

/* Lets a new process use its parent's tables. */
static __always_inline void stack_inherit(struct task_struct *parent, struct task_struct *child)
{
	__u64 id = stack_image_of(parent);
	const struct unwind_image *image = bpf_map_lookup_elem(&unwind_images, &id);

	id = stack_image_of(child);
	if (image)
		bpf_map_update_elem(&unwind_images, &id, image, BPF_NOEXIST);
}
