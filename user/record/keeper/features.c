#include "record/keeper/features.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/procfs.h"
#include "record/keeper/kernel_types.h"
#include "record/keeper/privileges.h"

#define LICENSE "Dual BSD/GPL"

static const struct bpf_insn returns_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };

/* Takes the descriptor, or the error, that a trial gave. */
static bool has_worked(int fd)
{
	return fd >= 0 && close(fd) == 0;
}

/* Vendors have given the numbers of newer helpers to their own, so the name must be there too. */
static bool has_helper(enum bpf_func_id helper, const char *function)
{
	return kernel_types_have(function) &&
	       libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, helper, NULL) == 1;
}

static bool has_task_storage(void)
{
	return has_helper(BPF_FUNC_task_storage_get, "bpf_task_storage_get");
}

static bool has_task_helpers(void)
{
	return has_helper(BPF_FUNC_get_current_task_btf, "bpf_get_current_task_btf") &&
	       has_helper(BPF_FUNC_task_pt_regs, "bpf_task_pt_regs");
}

static bool has_loops(void)
{
	return has_helper(BPF_FUNC_loop, "bpf_loop");
}

static bool has_find_vma(void)
{
	return has_helper(BPF_FUNC_find_vma, "bpf_find_vma");
}

static bool has_cookies(void)
{
	return has_helper(BPF_FUNC_get_attach_cookie, "bpf_get_attach_cookie_pe");
}

/* It came with sleepable iterators, which only the kernel's own types can describe. */
static bool has_sleepable_iterators(void)
{
	return kernel_types_have("bpf_copy_from_user_task");
}

static bool has_sleepable_uprobes(void)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);

	return has_sleepable_iterators() &&
	       has_worked(bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, LICENSE, returns_zero,
					G_N_ELEMENTS(returns_zero), &options));
}

/* The verifier took these long before arm64's compiler did. */
static bool has_atomics(void)
{
	static const struct bpf_insn exchanges[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_STX | BPF_MEM | BPF_DW, .dst_reg = BPF_REG_10, .off = -8 },
		{ .code = BPF_STX | BPF_ATOMIC | BPF_DW,
		  .dst_reg = BPF_REG_10,
		  .off = -8,
		  .imm = BPF_CMPXCHG },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int fd = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, LICENSE, exchanges,
			       G_N_ELEMENTS(exchanges), NULL);
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(fd, &info, &size);
	return has_worked(fd) && info.jited_prog_len;
}

/* A program that passes NULL to a global function. */
static bool has_pointer_arguments(void)
{
	static const struct bpf_insn calls[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_1 },
		{ .code = BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	struct btf *btf = btf__new_empty();
	const int number = btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED);
	const int pointer = btf__add_ptr(btf, number);
	const int type = btf__add_func_proto(btf, number);
	struct bpf_func_info functions[] = { { .insn_off = 0 }, { .insn_off = 3 } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .func_info = functions,
		    .func_info_cnt = G_N_ELEMENTS(functions),
		    .func_info_rec_size = sizeof(functions[0]));
	bool works;

	btf__add_func_param(btf, "pointer", pointer);
	functions[0].type_id = (__u32)btf__add_func(btf, "caller", BTF_FUNC_STATIC, type);
	functions[1].type_id = (__u32)btf__add_func(btf, "callee", BTF_FUNC_GLOBAL, type);
	btf__load_into_kernel(btf);
	options.prog_btf_fd = (__u32)btf__fd(btf);
	works = has_worked(bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, LICENSE, calls,
					 G_N_ELEMENTS(calls), &options));
	btf__free(btf);
	return works;
}

/* Without it, a map that grows is unsafe in a hook. Trying one would make the kernel warn. */
static bool has_allocator(void)
{
	return kernel_types_have("bpf_mem_alloc");
}

/* A kernel that refuses the caller does so before it looks at the descriptor. */
static bool has_open_maps(void)
{
	int rc;

	suspend_capabilities(true);
	rc = bpf_map_delete_elem(-1, NULL);
	suspend_capabilities(false);
	return rc != -EPERM;
}

static const struct {
	const char *name;
	bool (*is_there)(void);
	enum kernel_feature feature;
	uint32_t needs; /* features above it, without which it is no use */
} features[] = {
	{ "btf", kernel_has_own_types, FEATURE_BTF, 0 },
	{ "task-helpers", has_task_helpers, FEATURE_TASK_HELPERS, FEATURE_BTF },
	{ "task-storage", has_task_storage, FEATURE_TASK_STORAGE, FEATURE_BTF },
	{ "loops", has_loops, FEATURE_LOOPS, 0 },
	{ "pointer-arguments", has_pointer_arguments, FEATURE_POINTER_ARGUMENTS, 0 },
	{ "atomics", has_atomics, FEATURE_ATOMICS, 0 },
	{ "find-vma", has_find_vma, FEATURE_FIND_VMA, FEATURE_BTF },
	{ "allocator", has_allocator, FEATURE_ALLOCATOR, 0 },
	{ "cookies", has_cookies, FEATURE_COOKIES, 0 },
	{ "sleepable-iterators", has_sleepable_iterators, FEATURE_SLEEPABLE_ITERATORS,
	  FEATURE_BTF | FEATURE_LOOPS },
	{ "sleepable-uprobes", has_sleepable_uprobes, FEATURE_SLEEPABLE_UPROBES,
	  FEATURE_TASK_HELPERS },
	{ "open-maps", has_open_maps, FEATURE_OPEN_MAPS, 0 },
};

uint32_t kernel_missing_features(uint32_t unwanted)
{
	uint32_t missing = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
		if (unwanted & features[i].feature || missing & features[i].needs ||
		    !features[i].is_there())
			missing |= features[i].feature;
	}
	return missing;
}

char *features_names(uint32_t set)
{
	GString *names = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
		if (set & features[i].feature)
			g_string_append_printf(names, "%s%s", names->len ? ", " : "",
					       features[i].name);
	}
	return g_string_free(names, FALSE);
}

int features_parse(const char *text, uint32_t *set, struct error *err)
{
	g_auto(GStrv) names = g_strsplit(text ? text : "", ",", -1);
	g_autofree char *known = features_names(UINT32_MAX);

	*set = 0;
	for (char **name = names; *name; name++) {
		uint32_t named = 0;

		g_strstrip(*name);
		for (size_t i = 0; i < G_N_ELEMENTS(features); i++) {
			if (g_str_equal(*name, features[i].name) || g_str_equal(*name, "all"))
				named |= features[i].feature;
		}
		if (!named)
			return fail(err, -EINVAL,
				    WITHOUT_VARIABLE
				    " names no feature '%s'; give all, or any of %s",
				    *name, known);
		*set |= named;
	}
	return 0;
}

/* Anyone may read the names of the kernel's functions. If not, give it the benefit of the doubt. */
bool kernel_has_bpf_basics(void)
{
	g_autofree char *symbols = NULL;

	if (kernel_has_own_types())
		return kernel_types_have("bpf_get_task_stack");
	symbols = procfs_read("/proc/kallsyms");
	return !symbols || !*symbols || strstr(symbols, " bpf_prog_test_run_raw_tp\n");
}

bool kernel_locks_maps(void)
{
	return kernel_types_have("bpf_map_charge_init");
}

bool kernel_has_uprobes(void)
{
	return access("/sys/bus/event_source/devices/uprobe", F_OK) == 0;
}

enum resume_hook kernel_resume_hook(void)
{
	if (kernel_types_have("btf_trace_sched_exit_tp"))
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

int check_kernel_runs_bpf(struct error *err)
{
	if (!kernel_has_bpf_basics())
		return fail(err, -ENOSYS, "this kernel's BPF is too old; boot Linux 5.10 or later");
	if (kernel_types_path())
		return 0;
	if (access("/sys/kernel", F_OK))
		return fail(err, -ENOENT,
			    "/sys is not mounted, so the kernel's BTF is out of reach; mount it");
	return fail(err, -ENOENT, "this kernel has no BTF; give %s a file of its types with --btf",
		    geteuid() ? "`sudo unspool collect`" : "`unspool collect`");
}

static bool is_locked_down(void)
{
	g_autofree char *levels = procfs_read("/sys/kernel/security/lockdown");

	return levels && strstr(levels, "[confidentiality]");
}

static bool is_in_user_namespace(void)
{
	g_autofree char *map = procfs_read("/proc/self/uid_map");

	return map && !strstr(map, " 4294967295\n");
}

/* Before Linux 5.11 even this counts as locked memory. The app is to inherit the limit as it was.
 */
static bool may_load_program(void)
{
	struct rlimit limit;
	bool may_load;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	raise_locked_memory_limit();
	may_load = has_worked(bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, LICENSE, returns_zero,
					    G_N_ELEMENTS(returns_zero), NULL));
	setrlimit(RLIMIT_MEMLOCK, &limit);
	return may_load;
}

int check_may_load_bpf(struct error *err)
{
	g_autofree char *status = NULL;

	if (is_locked_down())
		return fail(err, -EPERM,
			    "the kernel is locked down for confidentiality, so BPF cannot read it; "
			    "boot with lockdown=integrity");
	if (!has_tracing_capabilities())
		return fail(err, -EPERM,
			    "tracing with BPF needs the capabilities CAP_BPF and CAP_PERFMON; %s",
			    privileges_remedy());
	if (may_load_program())
		return 0;
	if (is_in_user_namespace())
		return fail(err, -EPERM,
			    "capabilities in a user namespace do not count for BPF; run unspool as "
			    "root outside this container, with -p");
	status = procfs_read("/proc/self/status");
	if (procfs_value(status, "Seccomp:") > 0)
		return fail(err, -EPERM,
			    "the kernel refuses BPF programs, and this process has a seccomp "
			    "filter; allow bpf and perf_event_open in it");
	return fail(err, -EPERM,
		    "the kernel refuses BPF programs from this process; check its security policy, "
		    "such as SELinux's");
}
