/* Kernel types behind a file descriptor. See vmlinux.h. */
#pragma once

#include "vmlinux.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct file_lock_core {
	struct list_head flc_list;
	struct list_head flc_blocked_requests;
	struct list_head flc_blocked_member;
	int flc_pid;
};

/* Before Linux 6.9 the same fields were its own. */
struct file_lock___flat {
	struct list_head fl_list;
	struct list_head fl_blocked_requests;
	struct list_head fl_blocked_member;
	unsigned int fl_pid;
};

struct file_lock_context {
	struct list_head flc_flock;
	struct list_head flc_posix;
};

struct super_block {
	u32 s_dev;
};

struct inode {
	struct super_block *i_sb;
	struct file_lock_context *i_flctx;
	unsigned short i_mode;
	unsigned long i_ino;
	unsigned int i_nlink;
	u32 i_generation;
};

struct qstr {
	u64 hash_len;
	const unsigned char *name;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
};

struct vfsmount {
	struct dentry *mnt_root;
};

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
};

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
};

struct io_ring_ctx {
	unsigned int cached_sq_head;
	unsigned int cached_cq_tail;
};

struct io_uring_task {
	struct file *registered_rings[16];
};

struct task_struct___rings {
	struct io_uring_task *io_uring;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct in6_addr {
	union {
		u8 u6_addr8[16];
	} in6_u;
};

struct sock_common {
	__be32 skc_daddr;
	__be32 skc_rcv_saddr;
	__be16 skc_dport;
	u16 skc_num;
	unsigned short skc_family;
	struct in6_addr skc_v6_daddr;
	struct in6_addr skc_v6_rcv_saddr;
};

struct sock {
	struct sock_common __sk_common;
};

struct inet_sock {
	__be16 inet_sport;
};

struct socket {
	short type;
	struct sock *sk;
};

#pragma clang attribute pop
