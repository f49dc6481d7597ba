#include "record/keeper/features.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/procfs.h"
#include "record/keeper/privileges.h"

bool kernel_has_btf(void)
{
	return access(BTF_PATH, R_OK) == 0;
}

bool kernel_has_uprobes(void)
{
	return access("/sys/bus/event_source/devices/uprobe", F_OK) == 0;
}

/* A search of the strings is several times faster than parsing the types. */
static bool btf_has_name(const char *name)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(BTF_PATH, FALSE, NULL);
	g_autofree char *copy = NULL;
	gsize size;

	if (mapped)
		return memmem(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped),
			      name, strlen(name) + 1);
	return g_file_get_contents(BTF_PATH, &copy, &size, NULL) &&
	       memmem(copy, size, name, strlen(name) + 1);
}

/* bpf_mem_alloc is the newest kernel feature that the programs need. */
bool kernel_has_bpf_features(void)
{
	return btf_has_name("bpf_mem_alloc");
}

enum resume_hook kernel_resume_hook(void)
{
	if (btf_has_name("btf_trace_sched_exit_tp"))
		return RESUME_AT_TRACEPOINT;
	if (access("/sys/bus/event_source/devices/kprobe", F_OK) == 0)
		return RESUME_AT_KPROBE;
	return RESUME_UNSEEN;
}

int kernel_setting(const char *name, int fallback)
{
	g_autofree char *text = procfs_read("/proc/sys/kernel/%s", name);

	return text ? (int)procfs_value(text, "") : fallback;
}

int check_bpf_is_usable(struct error *err)
{
	if (!has_capability(CAP_SYS_ADMIN) &&
	    !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
		return fail(err, -EPERM,
			    "tracing with BPF needs the capabilities CAP_BPF and CAP_PERFMON; run "
			    "with sudo, or see `unspool doctor`");
	if (!kernel_has_btf())
		return fail(err, -ENOENT,
			    "this kernel has no BTF at " BTF_PATH "; boot one built with "
			    "CONFIG_DEBUG_INFO_BTF=y, or mount /sys");
	if (!kernel_has_bpf_features())
		return fail(err, -ENOSYS, "this kernel's BPF is too old; boot Linux 6.1 or later");
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_PERF_EVENT, NULL) != 1)
		return fail(err, -EPERM,
			    "the kernel does not let this process load BPF programs; run with sudo "
			    "outside any user namespace, or see `unspool doctor`");
	return 0;
}
