/* Kernel types that hold a process's mappings. See vmlinux.h. */
#pragma once

#include "files.h"

#define VM_SHARED 0x8

/* A pointer to a node of a maple tree has the node's type in its low byte. */
#define MAPLE_NODE_MASK 0xff
#define MAPLE_TYPE(pointer) ((pointer) >> 3 & 0xf)
#define MAPLE_LEAF 1
#define MAPLE_ALLOCATING_RANGE 3

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct rb_node {
	struct rb_node *rb_right;
	struct rb_node *rb_left;
};

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
	struct rb_node vm_rb;
	unsigned long vm_flags;
	unsigned long vm_pgoff;
	struct file *vm_file;
};

struct maple_range_64 {
	unsigned long pivot[15];
	void *slot[16];
};

struct maple_arange_64 {
	unsigned long pivot[9];
	void *slot[10];
};

struct rb_root {
	struct rb_node *rb_node;
};

struct maple_tree {
	void *ma_root;
};

/* Linux 6.1 replaced the first with the second. */
struct mm_struct___trees {
	struct rb_root mm_rb;
	struct maple_tree mm_mt;
};

#pragma clang attribute pop
