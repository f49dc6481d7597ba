/* The records about threads and their time. */
#pragma once

#include "event.h"

#define THREAD_NAME_BYTES 16
#define CPU_MASK_WORDS 16
#define WAIT_SLOTS 8

/*
 * As far as the kernel side can tell. A futex that holds 2, as a contended mutex does, is WAIT_LOCK
 * until stacks and owners confirm or refute that.
 */
enum wait_kind {
	WAIT_OTHER,
	WAIT_SLEEP,
	WAIT_LOCK,
	WAIT_FUTEX,
	WAIT_SEMAPHORE,
	WAIT_POLL,
	WAIT_IO,
	WAIT_CHILD,
	WAIT_PAGE_FAULT,
	WAIT_STOPPED,
	WAIT_KINDS,
};

#define NO_SYSCALL (-1)
/* Added to the number of a call that a 32-bit program makes, which is from another table. */
#define COMPAT_SYSCALL 0x1000

/* How a lock names its owner. */
enum owner_form {
	OWNER_TID,	  /* in the owner's PID namespace */
	OWNER_DESCRIPTOR, /* the low half of its pthread_t */
	OWNER_KERNEL_PID, /* a process, as the first PID namespace has it */
};

struct wait_reason {
	__u64 address; /* a futex word, the key of a locked file, or 0 */
	__s16 syscall;
	__u8 kind;
	__u8 call_class : 4, has_timeout : 1, is_shared : 1, owner_form : 2;
	__u32 owner; /* a guess until it names a thread; 0 for none */
};

struct wait_sum {
	__u64 count;
	__u64 total_ns;
	__u64 short_ns;
	__u64 max_ns;
};

/* A thread's waits for one reason, since the slot was given to that reason. */
struct wait_slot {
	__u64 address;
	__s16 syscall;
	__u16 kind;
	__u32 generation; /* rises each time the slot is reused */
	struct wait_sum sum;
};

enum thread_phase {
	PHASE_RUNNING,
	PHASE_RUNNABLE,
	PHASE_WAITING,
	THREAD_PHASES
};

/* Numbers are as unspool's PID namespace has them, but for inner_tid and kernel_pid. */
struct thread_identity {
	__u32 pid;
	__u32 tid;
	__u32 ppid;
	__u32 inner_tid;
	__u32 kernel_pid;
	__u32 unused;
	__u32 creator;	     /* a serial number, or 0 */
	__u16 is_forked;     /* its process began as a copy of its creator's */
	__u16 is_replaced;   /* it ended only to go on under another tid */
	__u64 process_start; /* tells apart the processes that have had one pid */
	__u64 start_ns;
	__u64 join_address;
	__u64 earlier_minor_faults; /* before it was traced */
	__u64 earlier_major_faults;
	char name[THREAD_NAME_BYTES];
	char process_name[THREAD_NAME_BYTES];
};

/* A cgroup's id is the inode number of its directory. 0 if it is not known. */
struct cgroup_ids {
	__u64 unified;
	__u64 cpu; /* in whichever hierarchy has the CPU controller */
};

enum thread_event_subtype {
	THREAD_BORN,
	THREAD_SNAPSHOT,
	THREAD_ENDED
};

/* All counts run from the thread's start, so no lost record can corrupt them. */
struct thread_event {
	struct event_header header;
	struct thread_identity identity;
	/* THREAD_BORN ends here. */
	__u64 since_ns; /* when the phase began; the times below end there */
	__u64 woken_ns;
	__u64 phase_ns[THREAD_PHASES];
	__u64 switches;
	__u64 preemptions;
	__u64 migrations;
	__u32 phase;
	__u32 has_object; /* an EVENT_OBJECT for the wait went just before */
	struct wait_reason reason;
	struct wait_slot slots[WAIT_SLOTS];
	struct wait_sum spilled[WAIT_KINDS]; /* waits that got no slot, as the ring was full */
	__u64 stack_key;		     /* of the wait that is going on */
	__u64 shared_key;		     /* likewise; see off_cpu_event */
	__u32 reports_wait;		     /* the first time that a snapshot tells of it */
	__u32 futex_operation, futex_value;  /* with wants_owner, for the collector to read it */
	__u32 wants_owner;
	__u64 minor_faults;
	__u64 major_faults;
	struct cgroup_ids cgroups;
	__u64 used_cpus[CPU_MASK_WORDS];
	__u64 allowed_cpus[CPU_MASK_WORDS];
};

/* The last sums of a slot that is given to another reason. The subtype is its index. */
struct wait_slot_event {
	struct event_header header;
	struct wait_slot slot;
};

enum waker_kind {
	WAKER_UNKNOWN,
	WAKER_THREAD,
	WAKER_INTERRUPT
};

struct waker {
	__u64 stack_key;
	__u32 kind;
	__u32 thread; /* a serial number, or 0 if it is not traced */
	__u32 pid;
	__u32 tid;
	char name[THREAD_NAME_BYTES];
};

enum off_cpu_flag {
	OFF_CPU_WAITED = 1, /* else it was preempted */
	OFF_CPU_LISTED = 2,
	OFF_CPU_HAS_OBJECT = 4,
};

struct off_cpu_event {
	struct event_header header;
	__u64 start_ns;
	__u64 woken_ns;
	__u64 end_ns;
	__u64 wait_weight_ns;
	__u64 queue_weight_ns;
	__u64 stack_key;
	__u64 shared_key; /* the same for a shared futex in each process that maps it; else 0 */
	__u32 cpu;
	__u32 flags;
	struct wait_reason reason;
	struct waker waker;
};

/* The subtype is the index of the perf event that was sampled. */
struct sample_event {
	struct event_header header;
	__u64 stack_key;
	__u32 cpu;
	__u32 unused;
};

struct syscall_event {
	struct event_header header;
	__u64 start_ns;
	__u64 end_ns;
	__s64 result;
	__u64 stack_key;
	__s16 syscall;
	__u8 has_object;
	__u8 has_result;
	__u32 unused;
};

struct syscall_key {
	__u32 thread;
	__s32 syscall;
};

struct syscall_sum {
	__u64 count;
	__u64 errors;
	__u64 total_ns;
	__u64 min_ns;
	__u64 max_ns;
	__u64 results; /* the sum of those above 0 */
};

#define CMDLINE_BYTES 4096

struct exec_event {
	struct event_header header;
	__u32 is_cut;
	__u32 unused;
	char cmdline[CMDLINE_BYTES]; /* NUL after each argument; only the used part is sent */
};

#define OBJECT_PATH_BYTES 256
#define OBJECT_NAME_BYTES 128

/* The file or socket that the thread's next record is about. */
struct object_event {
	struct event_header header;
	__u64 inode;
	__u16 mode;
	__u16 is_rooted; /* the names reach the root */
	__u16 family;
	__u16 socket_type;
	__u16 local_port;
	__u16 remote_port; /* in network order */
	__u32 names_size;
	__u8 local_address[16];
	__u8 remote_address[16];
	char names[OBJECT_PATH_BYTES +
		   OBJECT_NAME_BYTES]; /* a path's, last first, NUL after each */
};

/* What the collector tells the snapshot program. */
struct snapshot_request {
	__u64 min_wait_ns; /* a wait this old is reported, with its stack */
	__u32 epoch;	   /* when this changes, waits are reported again */
	__u32 unused;
};
