/* Finds the file that a blocked call is about. */
#pragma once

#include "arch.h"
#include "files.h"

#define IORING_ENTER_REGISTERED_RING 0x10
#define REGISTERED_RINGS 16

static __always_inline struct file *file_of(struct task_struct *task, __u32 fd)
{
	struct fdtable *table = BPF_CORE_READ(task, files, fdt);
	struct file *file = NULL;

	if (table && fd < BPF_CORE_READ(table, max_fds))
		bpf_probe_read_kernel(&file, sizeof(void *), BPF_CORE_READ(table, fd) + fd);
	return file;
}

static __always_inline struct file *registered_ring(struct task_struct *task, __u32 index)
{
	struct task_struct___rings *fields = (struct task_struct___rings *)task;
	struct file *file = NULL;
	char *rings;

	if (!bpf_core_field_exists(struct io_uring_task, registered_rings) ||
	    index >= REGISTERED_RINGS)
		return NULL;
	rings = (char *)BPF_CORE_READ(fields, io_uring) +
		bpf_core_field_offset(struct io_uring_task, registered_rings);
	bpf_probe_read_kernel(&file, sizeof(void *), rings + index * sizeof(void *));
	return file;
}

/* For a thread that is in a call whose first argument is `fd`. */
static __always_inline struct file *file_of_call(struct task_struct *task, __u8 detail, __u32 fd)
{
	if (detail == DETAIL_IO_URING &&
	    saved_arg4(user_registers(task)) & IORING_ENTER_REGISTERED_RING)
		return registered_ring(task, fd);
	return file_of(task, fd);
}

/* Whether more requests were submitted than have completed. */
static __always_inline bool ring_has_requests(struct file *file)
{
	struct io_ring_ctx *ring = BPF_CORE_READ(file, private_data);

	if (!bpf_core_field_exists(ring->cached_cq_tail))
		return true;
	return (int)(BPF_CORE_READ(ring, cached_sq_head) - BPF_CORE_READ(ring, cached_cq_tail)) > 0;
}

/* Stands for a byte of a file, in every process. It is positive, and no address. */
static __always_inline __u64 file_key(struct file *file, __u64 offset)
{
	const __u64 odd = 0x9e3779b97f4a7c15ULL;
	struct inode *inode = BPF_CORE_READ(file, f_inode);
	__u64 key =
		(__u64)BPF_CORE_READ(inode, i_sb, s_dev) << 32 | BPF_CORE_READ(inode, i_generation);

	key = (key * odd ^ BPF_CORE_READ(inode, i_ino)) * odd;
	return ((key ^ key >> 32) + offset) << 2 >> 2 | 1ULL << 62;
}
