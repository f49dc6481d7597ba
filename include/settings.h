/* What the BPF programs are told before they are loaded. */
#pragma once

#define MAX_RINGS 16
#define MAX_STACK_DEPTH 1024
#define MAX_SYSCALLS 512

/* What --osrt-event and --osrt-threshold choose between. */
enum call_class {
	CLASS_SLEEP,
	CLASS_WAIT,
	CLASS_PTHREAD,
	CLASS_IO,
	CLASS_SYSCALL, /* any other call, and a wait outside any call */
	CALL_CLASSES,
};

/* Calls whose arguments say more of a wait. */
enum call_detail {
	DETAIL_NONE,
	DETAIL_FLOCK,
	DETAIL_FCNTL,
	DETAIL_IO_URING,
};

struct syscall_traits {
	__u8 kind;	 /* enum wait_kind, of a wait in this call */
	__u8 call_class; /* enum call_class */
	__u8 takes_fd;	 /* as its first argument */
	__u8 second_fd;	 /* the argument, 2 or 3, that is a copy's other end; else 0 */
	__u8 detail;	 /* enum call_detail */
};

enum target_kind {
	TARGET_LAUNCH, /* each process from its next exec */
	TARGET_PIDS,
	TARGET_NAME,
	TARGET_CGROUP,
	TARGET_SYSTEM,
};

/* The values of the map target_pids. */
enum target_origin {
	TARGET_GIVEN, /* if it was there at the start */
	TARGET_ADDED, /* until it is removed */
};

/* A glob as a bit-parallel automaton: bit i is the place before its i-th character or class. */
struct name_pattern {
	__u32 advances_on[256];
	__u32 stays; /* the places with a star */
	__u32 accepts;
};

struct grant_settings {
	__u32 confines;
	__u32 uid;
	__u32 gid;
};

struct settings {
	__u32 ring_mask;
	__u32 ring_bytes;
	__u32 stack_depth; /* 0: no stacks, but for the leaf of a sample */
	__u32 page_size;
	__u32 hides_kernel; /* the collector may not learn kernel addresses */
	/* Of enum kernel_feature: first those that are not to be used, then also those not there.
	 */
	__u32 missing_features;

	__u32 target_kind;
	__u32 own_pid;
	__u64 cgroup_id;
	struct name_pattern name;
	struct grant_settings grant;

	__u64 threshold_ns[8];	 /* by enum call_class */
	__u64 wait_period_ns;	 /* of short waits, between two of their stacks */
	__u64 short_wait_gap_ns; /* on one CPU; see short_waits.h. 0 for none */
	__u32 hooked_classes;	 /* a bit for each class that the syscall hooks record */
	__u8 trace_sched;
	__u8 has_uprobes;	  /* the loader sets this */
	__u8 stack_at_switch_out; /* the kernel has no hook where a thread resumes */
	__s16 futex_syscall;
	__s16 restart_syscall;
	__s16 execve_syscall;
	struct syscall_traits syscalls[MAX_SYSCALLS];
};
