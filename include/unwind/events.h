/* The subtypes of EVENT_STACK. */
#pragma once

#include "event.h"
#include "settings.h"
#include "unwind/interpreter.h"
#include "unwind/rule.h"

#define STACK_MAX_KERNEL_FRAMES 127
#define STACK_PAGE_BYTES 4096
#define STACK_MAX_WORDS (STACK_MAX_KERNEL_FRAMES + SCRIPT_MAX_FRAMES + MAX_STACK_DEPTH)

enum stack_event_type {
	STACK_EVENT_FRAMES,
	STACK_EVENT_PAGE,
	STACK_EVENT_REGISTERS,
	STACK_EVENT_IMAGE,
	STACK_EVENT_SCRIPT_CODE,
};

enum stack_flags {
	STACK_FROM_HOOK = 1,  /* the kernel frames begin with those of the tracing itself */
	STACK_FOREIGN = 2,    /* 32-bit code */
	STACK_COPY_CUT = 4,   /* a ring had no room for a page */
	STACK_SCRIPT_CUT = 8, /* there are more of a script's frames than these */
	/* The thread is blocked, and the collector is to read its memory. No page is sent. */
	STACK_UNREAD = 16,
};

/* With UNWIND_HAND_OVER, pages and registers with the same key come before it. */
struct stack_frames_event {
	struct event_header header;
	__u64 key;
	__u64 image;
	__u64 generation;
	__u32 pid;
	__u16 limit; /* of user frames */
	__u16 kernel_count, script_count, user_count;
	__u8 outcome;
	__u8 flags;
	__u16 unused;
	__u64 words[STACK_MAX_WORDS]; /* in the order of the counts, each leaf first */
};

struct stack_image_event {
	struct event_header header;
	__u64 image;
	__u32 pid;
	__u32 unused;
};

struct stack_page_event {
	struct event_header header;
	__u64 key;
	__u64 address;
	__u64 digest; /* 0, or a name for the words, which are left off if they were sent before */
	__u64 words[STACK_PAGE_BYTES / 8];
};

struct stack_registers_event {
	struct event_header header;
	__u64 key;
	__u64 thread_pointer;
	__u32 tid,
		switches; /* with STACK_UNREAD: the stack holds until the thread switches again */
	struct unwind_registers registers;
	struct unwind_returns returns; /* left off if there are none */
};

/* Sent when a code object is first seen, as it may be gone before the collector could look. */
struct script_code_event {
	struct event_header header;
	__u64 id;
	__u32 first_line;
	__u16 interpreter; /* its kind */
	__u16 dialect;
	__u16 line_table_bytes;
	__u16 unused[3];
	__u8 name[SCRIPT_STRING_BYTES],
		file[SCRIPT_STRING_BYTES]; /* the string objects themselves */
	__u8 line_table[SCRIPT_LINE_TABLE_BYTES];
};
