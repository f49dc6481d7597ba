#include "record/keeper/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/procfs.h"
#include "programs.skel.h"
#include "record/keeper/debugged.h"
#include "record/keeper/features.h"
#include "record/keeper/perf_events.h"

#define SYSCALL_SUM_ENTRIES 262144
#define PROBED_THREADS 65536
/* Detaching a uprobe waits about a tenth of a second, so many are detached side by side. */
#define DETACHING_THREADS 256

/* One of libbpf's, or else a descriptor. */
struct link {
	struct bpf_link *managed;
	int fd;
	/* The rest is for a uprobe. */
	pid_t pid;
	uint64_t inode;
	pid_t kept_for; /* it is no longer wanted, but this process has a debugger */
};

struct loader {
	struct programs *programs;
	GPtrArray *links; /* of struct link; a uprobe's id is its index */
	bool has_uprobe_links;
	struct bpf_link *iterators[TASK_ITERATORS];
	GArray *timer_fds; /* by CPU; -1 for one that is offline */
	GQueue detachers;  /* of GThread. A pool's idle threads would keep their capabilities */
	struct debugged_list debugged;
	unsigned int kept_links;
};

static bool shows_libbpf_log;

__attribute__((format(printf, 2, 0))) static int print_libbpf(enum libbpf_print_level level,
							      const char *format, va_list args)
{
	return shows_libbpf_log && level != LIBBPF_DEBUG ? vfprintf(stderr, format, args) : 0;
}

static bool is_uprobe(const struct bpf_program *program)
{
	const char *section = bpf_program__section_name(program);

	return g_str_has_prefix(section, "uprobe") || g_str_has_prefix(section, "uretprobe");
}

static void choose_programs(struct programs *programs, const struct attach_plan *plan)
{
	const struct settings *settings = &plan->settings;
	enum resume_hook hook =
		settings->stack_at_switch_out ? RESUME_UNSEEN : kernel_resume_hook();
	struct bpf_program *program;

	bpf_object__for_each_program (program, programs->obj) {
		if (is_uprobe(program))
			bpf_program__set_autoload(program, false);
	}
	bpf_program__set_autoload(programs->progs.on_resume, hook == RESUME_AT_TRACEPOINT);
	bpf_program__set_autoload(programs->progs.on_resume_kprobe, hook == RESUME_AT_KPROBE);
	bpf_program__set_autoload(programs->progs.on_syscall_enter, settings->hooked_classes);
	bpf_program__set_autoload(programs->progs.on_syscall_exit, settings->hooked_classes);
	bpf_program__set_autoload(programs->progs.on_cgroup_move,
				  settings->target_kind == TARGET_CGROUP);
	bpf_program__set_autoload(programs->progs.adopt_threads,
				  settings->target_kind != TARGET_LAUNCH);
	programs->rodata->settings.stack_at_switch_out = hook == RESUME_UNSEEN;
}

static void size_maps(struct programs *programs, const struct attach_plan *plan)
{
	const struct settings *settings = &plan->settings;

	for (unsigned int i = 0; i < MAX_RINGS; i++) {
		char name[BPF_NAME_BYTES];

		g_snprintf(name, sizeof(name), "ring_%u", i);
		bpf_map__set_max_entries(bpf_object__find_map_by_name(programs->obj, name),
					 i <= settings->ring_mask ? settings->ring_bytes
								  : settings->page_size);
	}
	bpf_map__set_max_entries(programs->maps.target_pids,
				 plan->adds_targets ? MAX_TARGET_PIDS : MAX(plan->pid_count, 1));
	if (settings->hooked_classes)
		bpf_map__set_max_entries(programs->maps.syscall_sums, SYSCALL_SUM_ENTRIES);
}

static int apply_extras(struct programs *programs, const struct attach_plan *plan,
			struct error *err)
{
	for (unsigned int i = 0; i < plan->extra_count; i++) {
		const struct plan_extra *extra = &plan->extras[i];
		struct bpf_map *map = bpf_object__find_map_by_name(programs->obj, extra->name);
		struct bpf_program *program =
			bpf_object__find_program_by_name(programs->obj, extra->name);

		if (extra->map_entries && map)
			bpf_map__set_max_entries(map, extra->map_entries);
		else if (!extra->map_entries && program && is_uprobe(program))
			bpf_program__set_autoload(program, true);
		else
			return fail(err, -ENOENT, "the BPF part '%s' is missing; rebuild unspool",
				    extra->name);
	}
	return 0;
}

static void prepare_for_uprobes(struct programs *programs)
{
	struct bpf_program *program;
	bool has_uprobes = false;

	bpf_object__for_each_program (program, programs->obj)
		has_uprobes |= is_uprobe(program) && bpf_program__autoload(program);
	programs->rodata->settings.has_uprobes = has_uprobes;
	if (has_uprobes) {
		bpf_map__set_max_entries(programs->maps.probed_threads, PROBED_THREADS);
		bpf_map__set_max_entries(programs->maps.probe_scratch, PROBED_THREADS);
	}
}

static bool choose_uprobe_links(struct programs *programs)
{
	struct bpf_program *program;
	bool work = false;

	bpf_object__for_each_program (program, programs->obj) {
		if (!is_uprobe(program) || !bpf_program__autoload(program))
			continue;
		work = work || uprobe_links_work();
		if (!work)
			return false;
		bpf_program__set_expected_attach_type(program, UPROBE_LINK_ATTACH_TYPE);
	}
	return work;
}

static int load(struct loader *loader, const struct attach_plan *plan, struct error *err)
{
	/* With this path, libbpf does not search the modules' BTF, which only root may read. */
	LIBBPF_OPTS(bpf_object_open_opts, options, .btf_custom_path = BTF_PATH);
	struct programs *programs = programs__open_opts(&options);
	const __u8 origin = TARGET_GIVEN;
	int rc;

	if (!programs)
		return fail(err, -errno, "cannot open the BPF programs: %s; run with --verbose",
			    strerror(errno));
	loader->programs = programs;
	programs->rodata->settings = plan->settings;
	choose_programs(programs, plan);
	size_maps(programs, plan);
	rc = apply_extras(programs, plan, err);
	if (rc)
		return rc;
	prepare_for_uprobes(programs);
	loader->has_uprobe_links = choose_uprobe_links(programs);

	rc = programs__load(programs);
	if (rc == -EPERM)
		return fail(err, rc,
			    "the kernel does not let this process load BPF programs; run with sudo "
			    "outside any user namespace, or see `unspool doctor`");
	if (rc)
		return fail(
			err, rc,
			"the kernel refused the BPF programs: %s; they need Linux 6.1 or later, "
			"and --verbose shows the verifier's log",
			strerror(-rc));
	for (unsigned int i = 0; i < plan->pid_count && !rc; i++)
		rc = bpf_map_update_elem(bpf_map__fd(programs->maps.target_pids), &plan->pids[i],
					 &origin, BPF_ANY);
	return rc ? fail(err, rc, "cannot note the targets: %s; free some memory", strerror(-rc))
		  : 0;
}

static int add_link(struct loader *loader, struct link link)
{
	g_ptr_array_add(loader->links, g_memdup2(&link, sizeof(link)));
	return (int)loader->links->len - 1;
}

static int keep_link(struct loader *loader, struct bpf_link *link,
		     const struct bpf_program *program, struct error *err)
{
	if (!link)
		return fail(err, -errno, "cannot attach %s: %s; see `unspool doctor`",
			    bpf_program__section_name(program), strerror(errno));
	add_link(loader, (struct link){ .managed = link });
	return 0;
}

/* The compiler may have renamed the function. */
static struct bpf_link *attach_resume_kprobe(const struct bpf_program *program)
{
	static const char *const names[] = { "finish_task_switch.isra.0", "finish_task_switch",
					     "finish_task_switch.isra.1",
					     "finish_task_switch.constprop.0" };
	struct bpf_link *link = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(names) && !link; i++)
		link = bpf_program__attach_kprobe(program, false, names[i]);
	return link;
}

static int attach_iterator(struct loader *loader, enum task_iterator iterator,
			   const struct bpf_program *program, struct error *err)
{
	if (!bpf_program__autoload(program))
		return 0;
	loader->iterators[iterator] = bpf_program__attach_iter(program, NULL);
	return keep_link(loader, loader->iterators[iterator], program, err);
}

static int attach_hooks(struct loader *loader, struct error *err)
{
	const struct programs *programs = loader->programs;
	const struct bpf_program *kprobe = programs->progs.on_resume_kprobe;
	struct bpf_program *program;
	int rc = 0;

	bpf_object__for_each_program (program, programs->obj) {
		if (!rc && bpf_program__autoload(program) &&
		    g_str_has_prefix(bpf_program__section_name(program), "tp_btf/"))
			rc = keep_link(loader, bpf_program__attach(program), program, err);
	}
	if (!rc && bpf_program__autoload(kprobe))
		rc = keep_link(loader, attach_resume_kprobe(kprobe), kprobe, err);
	if (!rc)
		rc = attach_iterator(loader, ITERATOR_ADOPT, programs->progs.adopt_threads, err);
	return rc ? rc
		  : attach_iterator(loader, ITERATOR_SNAPSHOT, programs->progs.take_snapshot, err);
}

static int attach_samplers(struct loader *loader, const struct attach_plan *plan, int cpu,
			   struct error *err)
{
	const struct bpf_program *program = loader->programs->progs.on_sample;

	for (unsigned int i = 0; i < plan->event_count; i++) {
		LIBBPF_OPTS(bpf_perf_event_opts, options, .bpf_cookie = i);
		int fd = perf_open_for_cpu(&plan->events[i], i == 0 && plan->kind != KEEPER_GRANTED,
					   cpu, err);
		int rc;

		if (fd == -ENODEV && i == 0)
			return 0;
		if (fd < 0)
			return fd;
		rc = keep_link(loader, bpf_program__attach_perf_event_opts(program, fd, &options),
			       program, err);
		if (rc)
			return rc;
		if (i == 0)
			g_array_index(loader->timer_fds, int, cpu) = fd;
	}
	return 0;
}

static gpointer destroy_link(gpointer data)
{
	g_autofree struct link *link = data;

	if (link->managed)
		bpf_link__destroy(link->managed);
	else
		close(link->fd);
	return NULL;
}

uint64_t loader_fingerprint(void)
{
	size_t size;
	const void *object = programs__elf_bytes(&size);
	g_autoptr(GBytes) bytes = g_bytes_new_static(object, size);

	return (uint64_t)size << 32 | g_bytes_hash(bytes);
}

int loader_start(const struct attach_plan *plan, struct loader **loader, struct error *err)
{
	struct loader *made = g_new0(struct loader, 1);
	int cpus = libbpf_num_possible_cpus();
	const int offline = -1;
	int rc;

	*loader = made;
	made->links = g_ptr_array_new();
	made->timer_fds = g_array_new(FALSE, FALSE, sizeof(int));
	shows_libbpf_log = plan->verbose;
	libbpf_set_print(print_libbpf);

	rc = load(made, plan, err);
	if (!rc)
		rc = attach_hooks(made, err);
	for (int cpu = 0; cpu < cpus && !rc; cpu++) {
		g_array_append_val(made->timer_fds, offline);
		rc = attach_samplers(made, plan, cpu, err);
	}
	return rc;
}

static bool must_stay(struct loader *loader, struct link *link, int64_t unseen_until_ns)
{
	/* Perf events go one by one, which is never soon enough. */
	if (!link->pid || (!link->managed && clock_ns(CLOCK_MONOTONIC) < unseen_until_ns))
		return false;
	loader->kept_links -= link->kept_for != 0;
	if (!link->kept_for || !procfs_has_tracer(link->kept_for))
		link->kept_for = debugged_with_probe(&loader->debugged, link->pid, link->inode);
	loader->kept_links += link->kept_for != 0;
	return link->kept_for;
}

static void detach(struct loader *loader, guint index, int64_t unseen_until_ns)
{
	struct link *link = loader->links->pdata[index];
	GThread *thread;

	if (!link)
		return;
	if (loader->detachers.length == DETACHING_THREADS)
		g_thread_join(g_queue_pop_head(&loader->detachers));
	if (must_stay(loader, link, link->kept_for ? 0 : unseen_until_ns))
		return;
	loader->links->pdata[index] = NULL;
	thread = g_thread_try_new("detach", destroy_link, link, NULL);
	if (thread)
		g_queue_push_tail(&loader->detachers, thread);
	else
		destroy_link(link);
}

void loader_stop(struct loader *loader)
{
	for (guint i = 0; i < loader->links->len; i++)
		detach(loader, i, 0);
	while (loader->detachers.length)
		g_thread_join(g_queue_pop_head(&loader->detachers));
	memset(loader->iterators, 0, sizeof(loader->iterators));
	g_array_set_size(loader->timer_fds, 0);
}

bool loader_keeps_uprobes(const struct loader *loader)
{
	return loader->kept_links;
}

void loader_release_uprobes(struct loader *loader)
{
	for (guint i = 0; i < loader->links->len; i++) {
		const struct link *link = loader->links->pdata[i];

		if (link && link->kept_for)
			detach(loader, i, 0);
	}
}

int loader_add_target(struct loader *loader, pid_t pid, struct error *err)
{
	const __u8 origin = TARGET_ADDED;
	int rc = bpf_map_update_elem(bpf_map__fd(loader->programs->maps.target_pids), &pid, &origin,
				     BPF_ANY);

	return rc ? fail(err, rc, "cannot follow another rank: %s; wrap the launcher instead",
			 strerror(-rc))
		  : 0;
}

void loader_remove_target(struct loader *loader, pid_t pid)
{
	bpf_map_delete_elem(bpf_map__fd(loader->programs->maps.target_pids), &pid);
}

int loader_map_fd(const struct loader *loader, const char *name)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(loader->programs->obj, name);

	/* Whoever can write these decides who is traced. */
	if (!map || bpf_map__is_internal(map) || map == loader->programs->maps.target_pids ||
	    map == loader->programs->maps.threads || map == loader->programs->maps.probed_threads)
		return -ENOENT;
	return bpf_map__fd(map);
}

bool loader_map_is_per_cpu(const struct loader *loader, const char *name)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(loader->programs->obj, name);

	return map && bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_ARRAY;
}

int loader_iterator_fd(const struct loader *loader, int iterator)
{
	return (guint)iterator < TASK_ITERATORS && loader->iterators[iterator]
		       ? bpf_link__fd(loader->iterators[iterator])
		       : -ENOENT;
}

int loader_timer_fd(const struct loader *loader, int cpu)
{
	if (cpu < 0 || (guint)cpu >= loader->timer_fds->len)
		return -ERANGE;
	return g_array_index(loader->timer_fds, int, cpu) < 0
		       ? -ENODEV
		       : g_array_index(loader->timer_fds, int, cpu);
}

bool loader_has_uprobe_links(const struct loader *loader)
{
	return loader->has_uprobe_links;
}

int loader_attach_uprobe(struct loader *loader, const char *program, int file_fd,
			 const struct uprobe_site *site, struct error *err)
{
	const struct bpf_program *found =
		bpf_object__find_program_by_name(loader->programs->obj, program);
	LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = site->cookie,
		    .ref_ctr_offset = site->semaphore_offset, .retprobe = site->at_return);
	struct link link = { .pid = site->pid };
	struct stat status;
	char path[64];

	if (!found || !bpf_program__autoload(found) || !is_uprobe(found))
		return fail(err, -ENOENT, "the BPF program '%s' is not loaded", program);
	if (fstat(file_fd, &status) == 0)
		link.inode = status.st_ino;
	g_snprintf(path, sizeof(path), "/proc/self/fd/%d", file_fd);
	if (loader->has_uprobe_links) {
		link.fd = uprobe_link_create(bpf_program__fd(found), path, site);
	} else {
		link.managed = bpf_program__attach_uprobe_opts(found, site->pid, path,
							       site->file_offset, &options);
		link.fd = link.managed ? 0 : -errno;
	}
	return link.fd < 0 ? fail(err, link.fd, "%s", strerror(-link.fd)) : add_link(loader, link);
}

bool loader_detach_uprobe(struct loader *loader, int id, int64_t unseen_until_ns)
{
	const struct link *link = (guint)id < loader->links->len ? loader->links->pdata[id] : NULL;

	for (int iterator = 0; link && link->managed && iterator < TASK_ITERATORS; iterator++) {
		if (link->managed == loader->iterators[iterator])
			return false;
	}
	if (link)
		detach(loader, (guint)id, unseen_until_ns);
	return link && loader->links->pdata[id];
}
