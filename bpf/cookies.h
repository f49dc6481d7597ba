/* The number that the loader gave to the probe or perf event that a program runs for. */
#pragma once

#include "common.h"
#include "cookie_path.h"

#include "../vmlinux/probes.h"

/* By the id of the perf event. The timer is not in it. */
MAP_OF(event_cookies, BPF_MAP_TYPE_HASH, __u64, __u32, 1, 0);

static __always_inline __u32 sample_cookie(void *ctx)
{
	const __u32 *cookie;

	if (!lacks(FEATURE_COOKIES))
		return bpf_get_attach_cookie(ctx);
	cookie = bpf_map_lookup_elem(
		&event_cookies,
		&(__u64){ BPF_CORE_READ((struct bpf_perf_event_data_kern *)ctx, event, id) });
	return cookie ? *cookie : 0;
}

/* While it runs a probe's programs, the kernel points `vaddr` at a pointer to the probe. */
__noinline __u64 cookie_from_path(void)
{
	struct task_struct___stack *task = (void *)bpf_get_current_task();
	struct trace_uprobe *probe = NULL;
	__u64 path[COOKIE_PATH_BYTES / 8] = {};
	__u64 cookie = 0;

	if (!bpf_core_field_exists(probe->filename))
		return 0;
	bpf_probe_read_kernel(&probe, sizeof(void *), (void *)BPF_CORE_READ(task, utask, vaddr));
	bpf_probe_read_kernel(path, sizeof(path), BPF_CORE_READ(probe, filename));
	for (int word = 0; word < COOKIE_PATH_BYTES / 8; word++)
		cookie |= cookie_bits_in(path[word]) << 4 * word;
	return cookie;
}

static __always_inline __u64 probe_cookie(struct pt_regs *regs)
{
	return lacks(FEATURE_COOKIES) ? cookie_from_path() : bpf_get_attach_cookie(regs);
}
