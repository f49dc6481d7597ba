#include "record/keeper/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/procfs.h"
#include "fallback.skel.h"
#include "full.skel.h"
#include "record/keeper/features.h"
#include "record/keeper/kernel_types.h"
#include "record/keeper/uprobe_link.h"

#define SYSCALL_SUM_ENTRIES 262144
#define PROBED_THREADS 65536
#define FEWEST_TABLED_THREADS 16384
#define TABLED_THREADS_PER_CPU 256
/* Of a hash map that has to be allocated whole, and the kernel's own part of each entry. */
#define PREALLOCATED_BYTES (16 << 20)
#define ENTRY_OVERHEAD 64
#define PREALLOCATED_ENDS 2048

static bool shows_libbpf_log;

__attribute__((format(printf, 2, 0))) static int print_libbpf(enum libbpf_print_level level,
							      const char *format, va_list args)
{
	return shows_libbpf_log && level != LIBBPF_DEBUG ? vfprintf(stderr, format, args) : 0;
}

bool program_is_uprobe(const struct bpf_program *program)
{
	return g_str_equal(bpf_program__section_name(program), "uprobe");
}

struct bpf_program *programs_find(const struct programs *programs, const char *name)
{
	struct bpf_program *program = bpf_object__find_program_by_name(programs->object, name);

	return program && bpf_program__autoload(program) ? program : NULL;
}

static struct bpf_map *map_named(const struct programs *programs, const char *name)
{
	return bpf_object__find_map_by_name(programs->object, name);
}

int programs_map_fd(const struct programs *programs, const char *name)
{
	return bpf_map__fd(map_named(programs, name));
}

static bool uses_fallback_build(const struct programs *programs)
{
	return programs_lack(programs, ~(uint32_t)FEATURE_OPEN_MAPS);
}

static void choose_programs(struct programs *programs, struct settings *settings)
{
	const enum resume_hook hook =
		settings->stack_at_switch_out ? RESUME_UNSEEN : kernel_resume_hook();
	const bool adopts = settings->target_kind != TARGET_LAUNCH;
	const bool iterates = !programs_lack(programs, FEATURE_BTF);
	const bool sleeps = !programs_lack(programs, FEATURE_SLEEPABLE_ITERATORS);
	const struct {
		const char *name;
		bool is_wanted;
	} choices[] = {
		{ "on_switch", hook != RESUME_UNSEEN },
		{ "on_switch_with_stack", hook == RESUME_UNSEEN },
		{ "on_resume", hook == RESUME_AT_TRACEPOINT },
		{ "on_resume_kprobe", hook == RESUME_AT_KPROBE },
		{ "on_syscall_enter", settings->hooked_classes },
		{ "on_syscall_exit", settings->hooked_classes },
		{ "on_cgroup_move", settings->target_kind == TARGET_CGROUP },
		{ "adopt_threads", adopts && iterates },
		{ "adopt_from_list", adopts && !iterates },
		{ "take_snapshot", sleeps },
		{ "take_snapshot_awake", iterates && !sleeps },
		{ "take_snapshot_of", !iterates },
		{ "check_types", !iterates },
		{ "note_holder", programs_lack(programs, FEATURE_SLEEPABLE_UPROBES) },
	};
	struct bpf_program *program;

	bpf_object__for_each_program (program, programs->object) {
		bool is_wanted = !program_is_uprobe(program);

		for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
			if (g_str_equal(bpf_program__name(program), choices[i].name))
				is_wanted = choices[i].is_wanted;
		}
		bpf_program__set_autoload(program, is_wanted);
	}
	settings->stack_at_switch_out = hook == RESUME_UNSEEN;
}

/* Room for the machine's threads, which loadavg has after a slash, to double. */
static uint32_t thread_table_size(void)
{
	g_autofree char *load = procfs_read("/proc/loadavg");
	const char *slash = load ? strchr(load, '/') : NULL;
	int64_t threads;

	procfs_numbers(slash ? slash + 1 : NULL, &threads, 1);
	threads = MAX(2 * threads, (int64_t)TABLED_THREADS_PER_CPU * libbpf_num_possible_cpus());
	return (uint32_t)MAX(threads, FEWEST_TABLED_THREADS);
}

static void size_map(const struct programs *programs, const char *name, uint32_t entries)
{
	bpf_map__set_max_entries(map_named(programs, name), entries);
}

static void size_maps(struct programs *programs, const struct attach_plan *plan)
{
	const struct settings *settings = &plan->settings;

	for (unsigned int i = 0; i < MAX_RINGS; i++) {
		char name[BPF_NAME_BYTES];

		g_snprintf(name, sizeof(name), "ring_%u", i);
		size_map(programs, name,
			 i <= settings->ring_mask ? settings->ring_bytes : settings->page_size);
	}
	size_map(programs, "target_pids",
		 plan->adds_targets ? MAX_TARGET_PIDS : MAX(plan->pid_count, 1));
	if (settings->hooked_classes)
		size_map(programs, "syscall_sums", SYSCALL_SUM_ENTRIES);
	if (programs_lack(programs, FEATURE_COOKIES))
		size_map(programs, "event_cookies",
			 (uint32_t)libbpf_num_possible_cpus() * plan->event_count);
	if (uses_fallback_build(programs)) {
		programs->fit.thread_limit = thread_table_size();
		size_map(programs, "threads", programs->fit.thread_limit);
	}
	if (programs_lack(programs, FEATURE_SLEEPABLE_ITERATORS))
		size_map(programs, "read_owners", programs->fit.thread_limit);
}

static int apply_extras(struct programs *programs, const struct attach_plan *plan,
			struct error *err)
{
	for (unsigned int i = 0; i < plan->extra_count; i++) {
		const struct plan_extra *extra = &plan->extras[i];
		struct bpf_map *map = map_named(programs, extra->name);
		struct bpf_program *program =
			bpf_object__find_program_by_name(programs->object, extra->name);

		if (extra->map_entries && map)
			bpf_map__set_max_entries(map, extra->map_entries);
		else if (!extra->map_entries && program && program_is_uprobe(program))
			bpf_program__set_autoload(program, true);
		else
			return fail(err, -ENOENT, "the BPF part '%s' is missing; rebuild unspool",
				    extra->name);
	}
	return 0;
}

static void prepare_uprobes(struct programs *programs, const struct attach_plan *plan)
{
	struct bpf_program *program;

	programs->has_uprobes = plan_has_uprobes(plan);
	if (!programs->has_uprobes)
		return;
	size_map(programs, "probed_threads", PROBED_THREADS);
	size_map(programs, "probe_scratch", PROBED_THREADS);
	programs->has_uprobe_links =
		!programs_lack(programs, FEATURE_COOKIES) && uprobe_links_work();
	bpf_object__for_each_program (program, programs->object) {
		if (!program_is_uprobe(program))
			continue;
		if (programs->has_uprobe_links)
			bpf_program__set_expected_attach_type(program, UPROBE_LINK_ATTACH_TYPE);
		/* Those that time --probe's calls never sleep, and are cheaper for it. */
		if (!programs_lack(programs, FEATURE_SLEEPABLE_UPROBES) &&
		    !g_str_has_prefix(bpf_program__name(program), "on_call"))
			bpf_program__set_flags(program, BPF_F_SLEEPABLE);
	}
}

static void preallocate_maps(const struct programs *programs)
{
	struct bpf_map *map;

	size_map(programs, "unsent_ends", PREALLOCATED_ENDS);
	bpf_object__for_each_map(map, programs->object)
	{
		const uint32_t most =
			PREALLOCATED_BYTES /
			(bpf_map__key_size(map) + bpf_map__value_size(map) + ENTRY_OVERHEAD);

		if (!(bpf_map__map_flags(map) & BPF_F_NO_PREALLOC))
			continue;
		bpf_map__set_map_flags(map, 0);
		if (map != map_named(programs, "threads"))
			bpf_map__set_max_entries(map, MIN(bpf_map__max_entries(map), most));
	}
}

int program_run(const struct bpf_program *program, uint64_t argument)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &argument, .ctx_size_in = sizeof(argument));
	int rc = bpf_prog_test_run_opts(bpf_program__fd(program), &run);

	return rc ? rc : (int)run.retval;
}

/* With another kernel's types, every figure would be read from the wrong place. */
static int check_given_types(const struct programs *programs, struct error *err)
{
	const struct bpf_program *check = programs_find(programs, "check_types");

	if (!check || program_run(check, (uintptr_t)__builtin_thread_pointer()) == 1)
		return 0;
	return fail(err, -EINVAL,
		    "'%s' describes another kernel than this one; give --btf the file of the very "
		    "build that `uname -r` names",
		    kernel_types_path());
}

static int explain_refusal(int rc, struct error *err)
{
	struct rlimit limit;

	if (rc == -EPERM && kernel_locks_maps() && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	    limit.rlim_cur != RLIM_INFINITY)
		return fail(err, rc,
			    "this kernel counts BPF's maps as locked memory, and the limit is %llu "
			    "kB; raise `ulimit -l`, or in Docker add --ulimit memlock=-1",
			    (unsigned long long)limit.rlim_cur >> 10);
	if (rc == -EPERM && check_may_load_bpf(err))
		return rc;
	return fail(err, rc,
		    "the kernel refused the BPF programs: %s; --verbose shows why%s, and "
		    "--backend perf does without them",
		    strerror(-rc),
		    kernel_has_own_types() ? "" : ", as with another kernel's --btf");
}

uint64_t programs_fingerprint(void)
{
	size_t size;
	const void *object = full__elf_bytes(&size);
	g_autoptr(GBytes) bytes = g_bytes_new_static(object, size);

	return (uint64_t)size << 32 | g_bytes_hash(bytes);
}

int programs_load(const struct attach_plan *plan, struct programs *programs, struct error *err)
{
	/* With this path, libbpf does not search the modules' BTF, which only root may read. */
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "unspool",
		    .btf_custom_path = kernel_types_path());
	struct settings settings = plan->settings;
	const void *bytes;
	size_t size;
	int rc;

	libbpf_set_print(NULL);
	settings.missing_features = kernel_missing_features(settings.missing_features);
	programs->fit.missing_features = settings.missing_features;
	shows_libbpf_log = plan->verbose;
	libbpf_set_print(print_libbpf);
	bytes = uses_fallback_build(programs) ? fallback__elf_bytes(&size) : full__elf_bytes(&size);
	programs->object = bpf_object__open_mem(bytes, size, &options);
	if (!programs->object)
		return fail(err, -errno, "cannot open the BPF programs: %s; run with --verbose",
			    strerror(errno));
	choose_programs(programs, &settings);
	size_maps(programs, plan);
	rc = apply_extras(programs, plan, err);
	if (rc)
		return rc;
	prepare_uprobes(programs, plan);
	settings.has_uprobes = programs->has_uprobes;
	if (programs_lack(programs, FEATURE_ALLOCATOR))
		preallocate_maps(programs);
	rc = bpf_map__set_initial_value(map_named(programs, ".rodata.settings"), &settings,
					sizeof(settings));
	if (!rc)
		rc = bpf_object__load(programs->object);
	return rc ? explain_refusal(rc, err) : check_given_types(programs, err);
}
