/*
 * The kernel types and fields that the BPF programs use, and no others. libbpf finds each field's
 * real offset in the running kernel's BTF, so order and omissions here do not matter.
 */
#pragma once

#include "bpf_abi.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#if defined(__TARGET_ARCH_x86)
#include "x86.h"
#elif defined(__TARGET_ARCH_arm64)
#include "arm64.h"
#else
#error "define __TARGET_ARCH_x86 or __TARGET_ARCH_arm64"
#endif

#define TASK_RUNNING 0x0
#define TASK_INTERRUPTIBLE 0x1
#define TASK_STOPPED 0x4
#define TASK_TRACED 0x8
#define TASK_DEAD 0x80

#define PF_EXITING 0x4
#define PF_IO_WORKER 0x10
#define PF_KTHREAD 0x200000

#define SIGNAL_GROUP_EXIT 0x4

struct pid_namespace {
	unsigned int level;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct mm_struct {
	unsigned long arg_start;
	unsigned long arg_end;
	unsigned long start_stack;
};

struct list_head {
	struct list_head *next;
};

struct signal_struct {
	struct list_head thread_head;
	unsigned int flags;
};

struct cpumask {
	unsigned long bits[1];
};

struct kernfs_node {
	u64 id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct rq {
	u64 clock;
};

struct task_group {
	struct cgroup_subsys_state css;
};

struct cfs_rq {
	struct rq *rq;
	u64 throttled_clock_task_time;
	u64 throttled_clock_pelt_time;
	u64 throttled_clock_self_time;
};

struct sched_entity {
	struct cfs_rq *cfs_rq;
};

struct sched_info {
	u64 run_delay;
	u64 last_arrival;
	u64 last_queued;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	long state; /* before Linux 5.14 */
	void *stack;
	unsigned int flags;
	int on_cpu;
	int wake_cpu;
	struct sched_entity se;
	struct task_group *sched_task_group;
	struct sched_info sched_info;
	struct cpumask cpus_mask;
	struct mm_struct *mm;
	int exit_state;
	unsigned int in_execve : 1;
	unsigned int in_iowait : 1;
	unsigned int frozen : 1;
	int pid;
	int tgid;
	struct list_head tasks;
	struct list_head thread_node;
	struct task_struct *real_parent;
	struct task_struct *parent; /* its tracer, if it has one */
	struct task_struct *group_leader;
	struct pid *thread_pid;
	int *clear_child_tid;
	u64 start_time;
	unsigned long nvcsw, nivcsw;
	unsigned long min_flt;
	unsigned long maj_flt;
	char comm[16];
	struct files_struct *files;
	struct signal_struct *signal;
	struct bpf_local_storage *bpf_storage;
	u64 self_exec_id;
	struct css_set *cgroups;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

#pragma clang attribute pop
