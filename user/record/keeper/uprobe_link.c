#include "record/keeper/uprobe_link.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define AT_RETURN 1

/* The part of union bpf_attr that makes such a link. */
struct link_request {
	uint32_t program_fd, target_fd, attach_type, flags;
	uint64_t path, offsets, semaphore_offsets, cookies;
	uint32_t count, uprobe_flags;
	int32_t pid;
	uint32_t padding;
};

static int create(int program_fd, const char *path, const struct uprobe_site *site, pid_t pid)
{
	const struct link_request request = {
		.program_fd = (uint32_t)program_fd,
		.attach_type = UPROBE_LINK_ATTACH_TYPE,
		.path = (uintptr_t)path,
		.offsets = (uintptr_t)&site->file_offset,
		.semaphore_offsets = (uintptr_t)&site->semaphore_offset,
		.cookies = (uintptr_t)&site->cookie,
		.count = 1,
		.uprobe_flags = site->at_return ? AT_RETURN : 0,
		.pid = pid,
	};
	long fd = syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	return fd < 0 ? -errno : (int)fd;
}

int uprobe_link_create(int program_fd, const char *path, const struct uprobe_site *site)
{
	return create(program_fd, path, site, MAX(site->pid, 0));
}

/*
 * The first kernels with these links bound them to one thread and not to its process. To detect the
 * fix, probe a directory with a negative pid: only a fixed kernel refuses the pid first.
 */
bool uprobe_links_work(void)
{
	static const struct bpf_insn returns_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
							{ .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = UPROBE_LINK_ATTACH_TYPE);
	const struct uprobe_site site = { 0 };
	int fd = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "Dual BSD/GPL", returns_zero,
			       G_N_ELEMENTS(returns_zero), &options);
	bool work = fd >= 0 && create(fd, "/", &site, 0) == -EBADF &&
		    create(fd, "/", &site, -1) == -EINVAL;

	if (fd >= 0)
		close(fd);
	return work;
}
