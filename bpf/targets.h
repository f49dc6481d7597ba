/* Which tasks are to be traced, besides those that a traced one starts. */
#pragma once

#include "common.h"
#include "grant.h"
#include "pids.h"
#include "thread_events.h"

#define MAX_ANCESTORS 64

MAP_OF(target_pids, BPF_MAP_TYPE_HASH, __u32, __u8, 1, 0);

static __always_inline bool name_matches(struct task_struct *leader)
{
	char name[THREAD_NAME_BYTES] = {};
	__u32 places = 1;

	BPF_CORE_READ_STR_INTO(&name, leader, comm);
	for (int i = 0; i < THREAD_NAME_BYTES - 1; i++) {
		__u8 c = name[i];

		if (!c)
			return places & settings.name.accepts;
		places = (places & settings.name.advances_on[c]) << 1 |
			 (places & settings.name.stays);
	}
	/* The kernel may have cut this name short: it matches if it got this far with no star. */
	return places & (settings.name.accepts | ~((1U << (THREAD_NAME_BYTES - 1)) - 1));
}

enum match {
	ASK_PARENT,
	WANTED,
	UNWANTED
};

/* Global, so that the verifier reads it once and not for each ancestor. */
__noinline int match_process(__u64 leader_address)
{
	struct task_struct *leader = (struct task_struct *)leader_address;
	__u32 pid = visible_tid(leader);
	const __u8 *origin;

	if (!pid || pid == settings.own_pid)
		return UNWANTED;
	if (settings.target_kind == TARGET_NAME)
		return name_matches(leader) ? WANTED : ASK_PARENT;
	origin = bpf_map_lookup_elem(&target_pids, &pid);
	/* A later process that reuses a target's pid is not a target. */
	if (origin &&
	    (*origin == TARGET_ADDED || BPF_CORE_READ(leader, start_time) <= observer.started_ns))
		return WANTED;
	return ASK_PARENT;
}

static __always_inline bool descends_from_target(struct task_struct *task)
{
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	for (int i = 0; i < MAX_ANCESTORS; i++) {
		int match = match_process((__u64)leader);

		if (match != ASK_PARENT)
			return match == WANTED;
		leader = BPF_CORE_READ(leader, real_parent, group_leader);
	}
	return false;
}

static __always_inline bool in_target_cgroup(struct task_struct *task)
{
	struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);

	for (int i = 0; i < MAX_ANCESTORS && cgroup; i++) {
		if (BPF_CORE_READ(cgroup, kn, id) == settings.cgroup_id)
			return true;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return false;
}

static __always_inline bool is_wanted(struct task_struct *task)
{
	if (!observer.started_ns)
		return false;
	switch (settings.target_kind) {
	case TARGET_PIDS:
	case TARGET_NAME:
		return descends_from_target(task) && may_follow(task);
	case TARGET_CGROUP:
		return in_target_cgroup(task) && visible_tid(task);
	case TARGET_SYSTEM:
		return visible_tid(task);
	default:
		return false;
	}
}
