/* What the BPF programs are told before they are loaded. */
#pragma once

#define MAX_RINGS 16
#define MAX_STACK_DEPTH 1024

struct settings {
	__u32 ring_mask;
	__u32 ring_bytes;
	__u32 stack_depth; /* 0: no stacks, but for the leaf of a sample */
	__u32 page_size;
};
