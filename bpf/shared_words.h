/* Names a futex in shared memory alike in every process that maps it. */
#pragma once

#include "descriptors.h"
#include "thread_events.h"

#include "../vmlinux/mappings.h"

static __always_inline __u64 key_in(struct vm_area_struct *mapping, __u64 address)
{
	const __u64 offset =
		FIELD(mapping, vm_pgoff) * settings.page_size + address - FIELD(mapping, vm_start);

	return FIELD(mapping, vm_flags) & VM_SHARED
		       ? file_key(BPF_CORE_READ(mapping, vm_file), offset)
		       : 0;
}

#if FALLBACKS

#define RED_BLACK_DEPTH 40
#define MAPLE_DEPTH 8
#define MAPLE_PIVOTS 15

static __always_inline struct vm_area_struct *search_red_black(struct rb_node *node, __u64 address)
{
	for (int depth = 0; depth < RED_BLACK_DEPTH && node; depth++) {
		struct vm_area_struct *mapping =
			(void *)node - bpf_core_field_offset(struct vm_area_struct, vm_rb);

		if (address < BPF_CORE_READ(mapping, vm_start))
			node = BPF_CORE_READ(node, rb_left);
		else if (address >= BPF_CORE_READ(mapping, vm_end))
			node = BPF_CORE_READ(node, rb_right);
		else
			return mapping;
	}
	return NULL;
}

/* The node's child, or for a leaf its mapping. Each pivot is the last address of a slot. */
__noinline __u64 maple_child(__u64 tagged_node, __u64 address)
{
	const __u64 node = tagged_node & ~MAPLE_NODE_MASK;
	__u64 pivot, slots;

	if (!bpf_core_type_exists(struct maple_range_64))
		return 0;
	pivot = node + bpf_core_field_offset(struct maple_range_64, pivot);
	slots = node + (MAPLE_TYPE(tagged_node) == MAPLE_ALLOCATING_RANGE
				? bpf_core_field_offset(struct maple_arange_64, slot)
				: bpf_core_field_offset(struct maple_range_64, slot));
	for (int i = 0; i < MAPLE_PIVOTS; i++, pivot += 8) {
		if (pivot == slots || kernel_word(pivot) >= address)
			return kernel_word(slots + 8ULL * i);
	}
	return kernel_word(slots + 8ULL * MAPLE_PIVOTS);
}

static __always_inline struct vm_area_struct *search_maple(__u64 node, __u64 address)
{
	for (int depth = 0; depth < MAPLE_DEPTH && node; depth++) {
		const __u64 child = maple_child(node, address);

		if (MAPLE_TYPE(node) == MAPLE_LEAF)
			return (struct vm_area_struct *)child;
		node = child;
	}
	return NULL;
}

/* Takes no lock, so a tree that is being changed may give no mapping, or another. */
__noinline __u64 key_of_word(__u64 memory, __u64 address)
{
	struct mm_struct___trees *trees = (void *)memory;
	struct vm_area_struct *mapping =
		bpf_core_field_exists(trees->mm_rb)
			? search_red_black(BPF_CORE_READ(trees, mm_rb.rb_node), address)
			: search_maple((__u64)BPF_CORE_READ(trees, mm_mt.ma_root), address);

	if (address < BPF_CORE_READ(mapping, vm_start) || address >= BPF_CORE_READ(mapping, vm_end))
		return 0;
	return key_in(mapping, address);
}

#else

static long replace_with_key(struct task_struct *task, struct vm_area_struct *mapping, __u64 *word)
{
	*word = key_in(mapping, *word);
	return 0;
}

#endif

/* 0 unless the futex is in memory that processes share. */
static __always_inline __u64 shared_key(struct task_struct *task, const struct wait_reason *reason)
{
	__u64 word = reason->address;

	if (!reason->is_shared)
		return 0;
#if FALLBACKS
	return key_of_word((__u64)BPF_CORE_READ(task, mm), word);
#else
	return bpf_find_vma(task, word, replace_with_key, &word, 0) ? 0 : word;
#endif
}
