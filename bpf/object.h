/* Describes the file or socket behind a descriptor. */
#pragma once

#include "descriptors.h"
#include "reason.h"
#include "thread.h"

#include <bpf/bpf_endian.h>

#define MAX_PATH_STEPS 32
#define S_IFMT 0170000
#define S_IFSOCK 0140000
#define AF_INET 2
#define AF_INET6 10

static __always_inline void describe_socket(struct object_event *object, struct socket *socket)
{
	struct sock_common *sock = (struct sock_common *)BPF_CORE_READ(socket, sk);

	object->socket_type = BPF_CORE_READ(socket, type);
	object->family = BPF_CORE_READ(sock, skc_family);
	object->local_port = BPF_CORE_READ(sock, skc_num);
	object->remote_port = BPF_CORE_READ(sock, skc_dport);
	if (object->family == AF_INET) {
		bpf_core_read(object->local_address, 4, &sock->skc_rcv_saddr);
		bpf_core_read(object->remote_address, 4, &sock->skc_daddr);
	} else if (object->family == AF_INET6 && bpf_core_field_exists(sock->skc_v6_daddr)) {
		bpf_core_read(object->local_address, 16, &sock->skc_v6_rcv_saddr);
		bpf_core_read(object->remote_address, 16, &sock->skc_v6_daddr);
	}
	/* A connection that has closed has given its port back, but still knows it. */
	if (!object->local_port && object->remote_port)
		object->local_port = bpf_ntohs(BPF_CORE_READ((struct inet_sock *)sock, inet_sport));
}

struct path_walk {
	struct dentry *dentry;
	struct mount *mount;
	struct object_event *object;
};

static long step_up(__u32 index, struct path_walk *walk)
{
	struct object_event *object = walk->object;
	struct dentry *dentry = walk->dentry;
	struct mount *mount = walk->mount;
	__u32 used = object->names_size;
	long length;

	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		walk->mount = BPF_CORE_READ(mount, mnt_parent);
		walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
		object->is_rooted = walk->mount == mount;
		return object->is_rooted;
	}
	if (used >= OBJECT_PATH_BYTES)
		return 1;
	length = bpf_probe_read_kernel_str(&object->names[used & (OBJECT_PATH_BYTES - 1)],
					   OBJECT_NAME_BYTES, BPF_CORE_READ(dentry, d_name.name));
	if (length <= 0)
		return 1;
	object->names_size = used + length;
	walk->dentry = BPF_CORE_READ(dentry, d_parent);
	return walk->dentry == dentry;
}

static __always_inline void describe_file(struct object_event *object, struct file *file)
{
	struct path_walk walk = { .object = object };
	char *vfsmount;

	object->mode = BPF_CORE_READ(file, f_inode, i_mode);
	object->inode = BPF_CORE_READ(file, f_inode, i_ino);
	object->names_size = 0;
	object->is_rooted = false;
	if ((object->mode & S_IFMT) == S_IFSOCK) {
		describe_socket(object, BPF_CORE_READ(file, private_data));
	} else {
		vfsmount = (char *)BPF_CORE_READ(file, f_path.mnt);
		walk.mount = (struct mount *)(vfsmount - bpf_core_field_offset(struct mount, mnt));
		walk.dentry = BPF_CORE_READ(file, f_path.dentry);
		BOUNDED_LOOP(MAX_PATH_STEPS, MAX_PATH_STEPS, step_up, &walk);
	}
}

/* Sends an EVENT_OBJECT for the thread, building it in `object`. */
static __noinline bool send_object(struct object_event *object, __u32 serial, struct file *file)
{
	if (!file)
		return false;
	object->header.type = EVENT_OBJECT;
	object->header.thread = serial;
	describe_file(object, file);
	return send_event(&object->header, sizeof(*object), SEND_LATER);
}

/* The same for the descriptor that a blocked call was given, if it takes one. */
static __always_inline bool send_waited_object(struct object_event *object, __u32 serial,
					       struct task_struct *task, __s16 syscall)
{
	const struct syscall_traits traits = traits_of(syscall);

	return traits.takes_fd &&
	       send_object(object, serial,
			   file_of_call(task, traits.detail, saved_arg1(user_registers(task))));
}
