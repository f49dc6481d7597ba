/* What an app can say, through shared memory or through a uprobe. */
#pragma once

/* Longer text is cut. */
#define MAX_MARK_TEXT 4096

/* Each comment says what the call's `id` is, and what else it has. */
enum mark_op {
	MARK_INSTANT = 1,
	MARK_START, /* the range's */
	MARK_END,
	MARK_PUSH, /* the depth in its thread and domain, or MARK_NO_DEPTH */
	MARK_POP,
	/* The rest are needed to understand later calls, so they are kept even before recording. */
	MARK_HELLO,	     /* the library was loaded */
	MARK_CREATE_DOMAIN,  /* text */
	MARK_DESTROY_DOMAIN, /* nothing */
	MARK_DEFINE_TEXT,    /* text */
	MARK_NAME_CATEGORY,  /* the category; text */
	MARK_NAME_THREAD,    /* the tid, as the app sees it; text */
	MARK_ADD_POOL,	     /* its address; size, and the device in `number` */
	MARK_REMOVE_POOL,    /* its address */
	MARK_ADD_REGION,     /* its address; size and pool */
	MARK_REMOVE_REGION,  /* its address */
	MARK_BAD_DESCRIPTOR,
};

enum mark_flag {
	MARK_FROM_NVTX = 1,
	MARK_TEXT_IS_NULL = 2,
	MARK_TEXT_IS_CUT = 4,
	MARK_TEXT_IS_HANDLE = 8, /* the eight bytes of one that MARK_DEFINE_TEXT gave */
	MARK_IS_GUESSED = 16,	 /* the library gave the app no ids or handles */
				 /* The top two bits are record/inject/marks_arena.h's. */
};

#define MARK_NO_DEPTH (~0ULL)
#define MARK_NO_POOL (~0ULL)

/* The payload is text with no NUL at its end, or a struct mark_extent. */
struct mark_call {
	__u64 time_ns; /* on the kernel's monotonic clock; in shared memory it may be ticks */
	__u16 payload_bytes;
	__u8 op;
	__u8 flags;
	__u32 number; /* a category or a device */
	__u64 domain; /* the handle of its name; 0 for the default */
	__u64 id;
};

struct mark_extent {
	__u64 size;
	__u64 pool; /* its address */
};
