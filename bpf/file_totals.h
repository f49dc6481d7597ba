/* Totals each thread's calls by the file or socket that they are on. */
#pragma once

#include "common.h"
#include "io_totals.h"
#include "numbers.h"
#include "object.h"

#define MAX_ERRNO 4095

/* An address or an inode number alone is soon reused. A rename or a connect changes the name. */
struct file_use {
	__u64 dentry;
	__u64 mount;
	__u64 inode;
	__u64 name; /* its hash, or a socket's peer */
	__u32 generation;
	__u32 epoch;
	__s32 syscall;
	__u32 is_deleted;
};

/*
 * Numbers the uses, so that the collector's keys hold no kernel address. One that is evicted gets
 * another number, and nothing is lost.
 */
MAP_OF(file_use_scratch, BPF_MAP_TYPE_LRU_HASH, struct file_use, __u32, 1, 0);
MAP_OF(io_sums, BPF_MAP_TYPE_HASH, __u64, struct io_sum, 1, BPF_F_NO_PREALLOC);

static __always_inline bool is_error(long result)
{
	return result < 0 && result >= -MAX_ERRNO;
}

static __always_inline void identify_file(struct file_use *use, struct file *file)
{
	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	struct inode *inode = BPF_CORE_READ(file, f_inode);

	use->dentry = (__u64)dentry;
	use->mount = (__u64)BPF_CORE_READ(file, f_path.mnt);
	use->inode = BPF_CORE_READ(inode, i_ino);
	if ((BPF_CORE_READ(inode, i_mode) & S_IFMT) == S_IFSOCK) {
		struct socket *socket = BPF_CORE_READ(file, private_data);
		struct sock_common *sock = (void *)BPF_CORE_READ(socket, sk);

		use->name = (__u64)BPF_CORE_READ(sock, skc_daddr) << 16 |
			    BPF_CORE_READ(sock, skc_dport);
	} else {
		use->name = BPF_CORE_READ(dentry, d_name.hash_len);
		use->generation = BPF_CORE_READ(inode, i_generation);
		use->is_deleted = !BPF_CORE_READ(inode, i_nlink);
	}
}

static __always_inline __u32 number_of(const struct file_use *use)
{
	const __u32 *known = bpf_map_lookup_elem(&file_use_scratch, use);
	__u32 number;

	if (known)
		return *known;
	number = take_number(SERIES_OF_FILE_USES);
	bpf_map_update_elem(&file_use_scratch, use, &number, BPF_ANY);
	return number;
}

/* Global, to be verified once. Only the thread itself writes its sums. */
__noinline int total_file(thread_handle handle, __u64 file_address, __u64 start_ns, __u64 end_ns,
			  long result)
{
	struct thread *thread = thread_at(handle);
	static const struct io_sum empty;
	struct file_use use = { .epoch = end_ns >> IO_EPOCH_BITS };
	struct file *file = (struct file *)file_address;
	struct io_sum *sum;
	__u32 key[2];

	if (!thread || !file)
		return 0;
	use.syscall = thread->syscall;
	identify_file(&use, file);
	key[0] = thread_serial(thread);
	key[1] = number_of(&use);
	sum = bpf_map_lookup_elem(&io_sums, key);
	if (!sum) {
		bpf_map_update_elem(&io_sums, key, &empty, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(&io_sums, key);
		if (!sum) {
			count_loss(LOSS_IO_TOTAL);
			return 0;
		}
		describe_file(&sum->object, file);
		sum->syscall = use.syscall;
		sum->is_deleted = use.is_deleted;
		/* The collector leaves a sum alone until it has this. */
		memory_fence();
		sum->epoch = use.epoch;
	}
	sum->count++;
	sum->errors += is_error(result);
	sum->results += result > 0 ? result : 0;
	sum->total_ns += end_ns - start_ns;
	sum->wait_ns += thread->totals.phase_ns[PHASE_WAITING] - thread->syscall_waited_ns;
	return 0;
}
