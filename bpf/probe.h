/* What the programs on uprobes share: totals of calls, and budgets. */
#pragma once

#include "arch.h"
#include "cookies.h"
#include "hold.h"
#include "probed_thread.h"

#include "probe_events.h"

/* The stack pointer that a function began with, as seen once it has returned. */
#if defined(__TARGET_ARCH_x86)
#define entry_sp_after_return(regs) (PT_REGS_SP(regs) - 8)
#else
#define entry_sp_after_return(regs) PT_REGS_SP(regs)
#endif

/* Only the thread itself writes its sums, so plain additions are exact. */
static __always_inline struct call_sum *call_sum_of(void *sums, __u32 serial, __u32 function)
{
	struct call_key key = { .thread = serial, .function = function };
	struct call_sum *sum = bpf_map_lookup_elem(sums, &key);

	if (!sum) {
		struct call_sum first = { .min_ns = ~0ULL };

		bpf_map_update_elem(sums, &key, &first, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(sums, &key);
		if (!sum)
			count_loss(LOSS_PROBE);
	}
	return sum;
}

static __always_inline void add_call_time(struct call_sum *sum, __u64 length_ns)
{
	sum->total_ns += length_ns;
	if (length_ns < sum->min_ns)
		sum->min_ns = length_ns;
	if (length_ns > sum->max_ns)
		sum->max_ns = length_ns;
	memory_fence();
	sum->timed++;
}

/* As take_token, but a refusal fills the bucket again. */
static __always_inline bool is_within_budget(__u64 *budget_ns, __u64 period_ns, __u64 burst)
{
	if (take_token(budget_ns, bpf_ktime_get_ns(), period_ns, burst - 1))
		return true;
	*budget_ns = 0;
	return false;
}

/* At a function's entry. */
static __always_inline __u64 return_address_of(struct pt_regs *regs)
{
	__u64 address = 0;

#if defined(__TARGET_ARCH_x86)
	bpf_probe_read_user(&address, sizeof(address), (const void *)PT_REGS_SP(regs));
#else
	address = PT_REGS_RET(regs);
#endif
	return address;
}
