#include "record/keeper/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cookie_path.h"
#include "record/keeper/debugged.h"
#include "record/keeper/holder.h"
#include "record/keeper/perf_events.h"
#include "record/keeper/programs.h"
#include "record/keeper/timers.h"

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
	struct programs programs;
	struct holder *holder; /* may be NULL */
	GPtrArray *links;      /* of struct link; a uprobe's id is its index */
	struct bpf_link *iterators[TASK_ITERATORS];
	struct timers timers;
	GQueue detachers; /* of GThread. A pool's idle threads would keep their capabilities */
	struct debugged_list debugged;
	unsigned int kept_links;
};

static int note_targets(const struct loader *loader, const struct attach_plan *plan,
			struct error *err)
{
	const __u8 origin = TARGET_GIVEN;
	int rc = 0;

	for (unsigned int i = 0; i < plan->pid_count && !rc; i++)
		rc = bpf_map_update_elem(programs_map_fd(&loader->programs, "target_pids"),
					 &plan->pids[i], &origin, BPF_ANY);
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
	if (!program)
		return 0;
	loader->iterators[iterator] = bpf_program__attach_iter(program, NULL);
	return keep_link(loader, loader->iterators[iterator], program, err);
}

static int attach_hooks(struct loader *loader, struct error *err)
{
	const struct programs *programs = &loader->programs;
	const struct bpf_program *kprobe = programs_find(programs, "on_resume_kprobe");
	struct bpf_program *program;
	int rc = 0;

	bpf_object__for_each_program (program, programs->object) {
		const char *section = bpf_program__section_name(program);

		if (!rc && bpf_program__autoload(program) &&
		    (g_str_has_prefix(section, "tp_btf/") || g_str_has_prefix(section, "raw_tp/")))
			rc = keep_link(loader, bpf_program__attach(program), program, err);
	}
	if (!rc && kprobe)
		rc = keep_link(loader, attach_resume_kprobe(kprobe), kprobe, err);
	if (!rc)
		rc = attach_iterator(loader, ITERATOR_ADOPT,
				     programs_find(programs, "adopt_threads"), err);
	return rc ? rc
		  : attach_iterator(loader, ITERATOR_SNAPSHOT,
				    programs_find(programs, "take_snapshot")
					    ?: programs_find(programs, "take_snapshot_awake"),
				    err);
}

/* Returns the cookie to attach with. Without those, the program looks the event up. */
static uint32_t give_cookie(const struct loader *loader, int event_fd, uint32_t cookie)
{
	uint64_t id;

	if (!programs_lack(&loader->programs, FEATURE_COOKIES))
		return cookie;
	if (cookie && ioctl(event_fd, PERF_EVENT_IOC_ID, &id) == 0)
		bpf_map_update_elem(programs_map_fd(&loader->programs, "event_cookies"), &id,
				    &cookie, BPF_ANY);
	return 0;
}

static int attach_samplers(struct loader *loader, const struct attach_plan *plan, int cpu,
			   struct error *err)
{
	const struct bpf_program *program = programs_find(&loader->programs, "on_sample");

	for (unsigned int i = 0; i < plan->event_count; i++) {
		LIBBPF_OPTS(bpf_perf_event_opts, options);
		int fd = perf_open_for_cpu(&plan->events[i], i == 0 && plan->kind != KEEPER_GRANTED,
					   cpu, err);
		int rc;

		if (fd == -ENODEV && i == 0)
			return 0;
		if (fd < 0)
			return fd;
		options.bpf_cookie = give_cookie(loader, fd, i);
		rc = keep_link(loader, bpf_program__attach_perf_event_opts(program, fd, &options),
			       program, err);
		if (rc)
			return rc;
		if (i == 0)
			g_array_index(loader->timers.fds, int, cpu) = fd;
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

static int start_holder(struct loader *loader, struct error *err)
{
	const struct programs *programs = &loader->programs;

	if (!programs->has_uprobes || !programs_lack(programs, FEATURE_SLEEPABLE_UPROBES))
		return 0;
	loader->holder = holder_start(programs);
	return loader->holder ? 0
			      : fail(err, -errno, "cannot start a thread: %s; free some memory",
				     strerror(errno));
}

int loader_start(const struct attach_plan *plan, struct loader **loader, struct error *err)
{
	struct loader *made = g_new0(struct loader, 1);
	int cpus = libbpf_num_possible_cpus();
	const int offline = -1;
	int rc;

	*loader = made;
	made->links = g_ptr_array_new();
	made->timers.fds = g_array_new(FALSE, FALSE, sizeof(int));
	made->timers.mean_period_ns = (int64_t)plan->events[0].period;

	rc = programs_load(plan, &made->programs, err);
	if (!rc)
		rc = note_targets(made, plan, err);
	if (!rc)
		rc = start_holder(made, err);
	if (!rc)
		rc = attach_hooks(made, err);
	for (int cpu = 0; cpu < cpus && !rc; cpu++) {
		g_array_append_val(made->timers.fds, offline);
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
	if (!link->kept_for || !has_debugger(link->kept_for))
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
	holder_stop(g_steal_pointer(&loader->holder));
	for (guint i = 0; i < loader->links->len; i++)
		detach(loader, i, 0);
	while (loader->detachers.length)
		g_thread_join(g_queue_pop_head(&loader->detachers));
	memset(loader->iterators, 0, sizeof(loader->iterators));
	g_array_set_size(loader->timers.fds, 0);
}

bool loader_keeps_uprobes(const struct loader *loader)
{
	return loader->kept_links;
}

void loader_release_uprobes(struct loader *loader)
{
	for (guint i = 0; loader->kept_links && i < loader->links->len; i++) {
		const struct link *link = loader->links->pdata[i];

		if (link && link->kept_for)
			detach(loader, i, 0);
	}
}

int64_t loader_vary_timers(struct loader *loader)
{
	return timers_vary(&loader->timers);
}

int loader_add_target(struct loader *loader, pid_t pid, struct error *err)
{
	const __u8 origin = TARGET_ADDED;
	int rc = bpf_map_update_elem(programs_map_fd(&loader->programs, "target_pids"), &pid,
				     &origin, BPF_ANY);

	return rc ? fail(err, rc, "cannot follow another rank: %s; wrap the launcher instead",
			 strerror(-rc))
		  : 0;
}

void loader_remove_target(struct loader *loader, pid_t pid)
{
	bpf_map_delete_elem(programs_map_fd(&loader->programs, "target_pids"), &pid);
}

int loader_map_fd(const struct loader *loader, const char *name)
{
	/* Whoever can write these decides who is traced. */
	static const char *const withheld[] = { "target_pids", "threads", "probed_threads", NULL };
	const struct bpf_map *map = bpf_object__find_map_by_name(loader->programs.object, name);

	return !map || bpf_map__is_internal(map) || g_strv_contains(withheld, name)
		       ? -ENOENT
		       : bpf_map__fd(map);
}

bool loader_map_is_per_cpu(const struct loader *loader, const char *name)
{
	const struct bpf_map *map = bpf_object__find_map_by_name(loader->programs.object, name);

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
	if (cpu < 0 || (guint)cpu >= loader->timers.fds->len)
		return -ERANGE;
	return g_array_index(loader->timers.fds, int, cpu) < 0
		       ? -ENODEV
		       : g_array_index(loader->timers.fds, int, cpu);
}

const struct programs *loader_programs(const struct loader *loader)
{
	return &loader->programs;
}

/* For g_free. */
static char *path_of_file(const struct loader *loader, int fd, uint64_t cookie)
{
	GString *path = g_string_new(NULL);

	for (int bit = 0;
	     bit < COOKIE_PATH_BYTES / 2 && programs_lack(&loader->programs, FEATURE_COOKIES);
	     bit++)
		g_string_append(path, cookie >> bit & 1 ? "/." : "//");
	g_string_append_printf(path, "/proc/self/fd/%d", fd);
	return g_string_free(path, FALSE);
}

int loader_attach_uprobe(struct loader *loader, const char *program, int file_fd,
			 const struct uprobe_site *site, struct error *err)
{
	const struct bpf_program *found = programs_find(&loader->programs, program);
	LIBBPF_OPTS(bpf_uprobe_opts, options,
		    .bpf_cookie =
			    programs_lack(&loader->programs, FEATURE_COOKIES) ? 0 : site->cookie,
		    .ref_ctr_offset = site->semaphore_offset, .retprobe = site->at_return);
	g_autofree char *path = path_of_file(loader, file_fd, site->cookie);
	struct link link = { .pid = site->pid };
	struct stat status;

	if (!found || !program_is_uprobe(found))
		return fail(err, -ENOENT, "the BPF program '%s' is not loaded", program);
	if (fstat(file_fd, &status) == 0)
		link.inode = status.st_ino;
	if (loader->programs.has_uprobe_links) {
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
