#include "record/backends/tasks/proc_tasks.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

struct process_family {
	GArray *members;    /* of pid_t */
	GHashTable *others; /* pids that were there at the last look, and are not members */
	int64_t newest_pid; /* the machine's, at the last look */
};

bool task_read_identity(struct task_id task, struct thread_identity *identity)
{
	g_autofree char *status = task_read_file(task, "status");
	struct task_stat leader;
	struct task_stat stat;

	if (!procfs_stat(task.pid, task.tid, &stat) || !procfs_stat(task.pid, task.pid, &leader))
		return false;
	identity->pid = (__u32)task.pid;
	identity->tid = (__u32)task.tid;
	identity->ppid = (__u32)leader.ppid;
	identity->inner_tid = (__u32)procfs_inner_id(status, task.tid);
	identity->process_start = (__u64)leader.start_ticks + 1;
	g_strlcpy(identity->name, stat.name, THREAD_NAME_BYTES);
	g_strlcpy(identity->process_name, leader.name, THREAD_NAME_BYTES);
	return stat.state != 'Z' && stat.state != 'X';
}

void task_read_affinity(pid_t tid, __u64 mask[CPU_MASK_WORDS])
{
	cpu_set_t set;

	G_STATIC_ASSERT(sizeof(set) == CPU_MASK_WORDS * sizeof(*mask));
	if (sched_getaffinity(tid, sizeof(set), &set) == 0)
		memcpy(mask, &set, sizeof(set));
}

struct process_family *family_new(const pid_t *pids, unsigned int count)
{
	struct process_family *family = g_new0(struct process_family, 1);

	family->members =
		g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(pid_t)), pids, count);
	family->others = g_hash_table_new(NULL, NULL);
	return family;
}

void family_free(struct process_family *family)
{
	if (!family)
		return;
	g_array_unref(family->members);
	g_hash_table_destroy(family->others);
	g_free(family);
}

/* The last number of loadavg is the newest pid. */
static bool has_machine_forked(struct process_family *family)
{
	g_autofree char *load = procfs_read("/proc/loadavg");
	const char *last = load ? strrchr(load, ' ') : NULL;
	const int64_t before = family->newest_pid;

	procfs_numbers(last, &family->newest_pid, 1);
	return !family->newest_pid || family->newest_pid != before;
}

/* `parents` has the parent of each new process. Moves the members' descendants to the family. */
static void adopt_descendants(struct process_family *family, GHashTable *members,
			      GHashTable *parents)
{
	for (guint before = 0; before != family->members->len;) {
		GHashTableIter iterator;
		gpointer child;
		gpointer parent;

		before = family->members->len;
		g_hash_table_iter_init(&iterator, parents);
		while (g_hash_table_iter_next(&iterator, &child, &parent)) {
			pid_t pid = GPOINTER_TO_INT(child);

			if (!g_hash_table_contains(members, parent))
				continue;
			g_hash_table_add(members, child);
			g_array_append_val(family->members, pid);
			g_hash_table_iter_remove(&iterator);
			g_hash_table_remove(family->others, child);
		}
	}
}

/* Not every kernel has /proc/PID/task/TID/children, so each new process is asked for its parent. */
static void look_for_children(struct process_family *family)
{
	g_autoptr(GArray) pids = procfs_list(0);
	g_autoptr(GHashTable) earlier = g_steal_pointer(&family->others);
	g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);

	family->others = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < family->members->len; i++)
		g_hash_table_add(members,
				 GINT_TO_POINTER(g_array_index(family->members, pid_t, i)));
	for (guint i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		struct task_stat status;

		if (g_hash_table_contains(members, GINT_TO_POINTER(pid)) || pid == getpid())
			continue;
		g_hash_table_add(family->others, GINT_TO_POINTER(pid));
		if (!g_hash_table_contains(earlier, GINT_TO_POINTER(pid)) &&
		    procfs_stat(pid, pid, &status))
			g_hash_table_insert(parents, GINT_TO_POINTER(pid),
					    GINT_TO_POINTER(status.ppid));
	}
	adopt_descendants(family, members, parents);
}

GArray *family_threads(struct process_family *family)
{
	GArray *threads = g_array_new(FALSE, FALSE, sizeof(struct task_id));

	if (has_machine_forked(family))
		look_for_children(family);
	for (guint i = 0; i < family->members->len;) {
		pid_t pid = g_array_index(family->members, pid_t, i);
		g_autoptr(GArray) tids = procfs_list(pid);

		for (guint j = 0; j < tids->len; j++)
			g_array_append_vals(threads,
					    &(struct task_id){ pid, g_array_index(tids, pid_t, j) },
					    1);
		if (tids->len)
			i++;
		else
			g_array_remove_index(family->members, i);
	}
	return threads;
}
