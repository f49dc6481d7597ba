/* A task's cgroups. */
#pragma once

#include "common.h"
#include "thread_events.h"

static __always_inline void read_cgroups(struct cgroup_ids *ids, struct task_struct *task)
{
	ids->unified = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id);
	ids->cpu = bpf_core_field_exists(task->sched_task_group)
			   ? BPF_CORE_READ(task, sched_task_group, css.cgroup, kn, id)
			   : 0;
}
