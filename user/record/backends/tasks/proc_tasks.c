#include "record/backends/tasks/proc_tasks.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#define FILE_BYTES 8192

/* Fields of the file `stat`, counted from the one after the name. */
enum {
	STAT_STATE,
	STAT_PPID,
	STAT_MINOR = 7,
	STAT_MAJOR = 9,
	STAT_STARTED = 19,
	STAT_CPU = 36
};

struct process_family {
	GArray *members;       /* of pid_t */
	GHashTable *strangers; /* pids that were there at the last look, and are not members */
	char *newest_pid;      /* the machine's, at the last look */
};

char *task_read_file(struct task_id task, const char *name)
{
	char path[96];
	char text[FILE_BYTES];
	ssize_t size;
	int fd;

	g_snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", task.pid, task.tid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	size = read(fd, text, sizeof(text));
	close(fd);
	return size > 0 ? g_strndup(text, (gsize)size) : NULL;
}

bool task_read_status(struct task_id task, struct task_status *status)
{
	g_autofree char *text = task_read_file(task, "stat");
	g_auto(GStrv) fields = NULL;
	/* The name may hold brackets and spaces itself. */
	char *open = text ? strchr(text, '(') : NULL;
	char *close = text ? strrchr(text, ')') : NULL;

	if (!open || !close || close < open || !close[1])
		return false;
	*close = '\0';
	fields = g_strsplit(close + 2, " ", -1);
	if (g_strv_length(fields) <= STAT_CPU)
		return false;
	*status = (struct task_status){
		.state = fields[STAT_STATE][0],
		.ppid = (pid_t)g_ascii_strtoll(fields[STAT_PPID], NULL, 10),
		.minor_faults = g_ascii_strtoull(fields[STAT_MINOR], NULL, 10),
		.major_faults = g_ascii_strtoull(fields[STAT_MAJOR], NULL, 10),
		.started = g_ascii_strtoull(fields[STAT_STARTED], NULL, 10),
		.cpu = (unsigned int)g_ascii_strtoull(fields[STAT_CPU], NULL, 10),
	};
	g_strlcpy(status->name, open + 1, sizeof(status->name));
	return true;
}

static pid_t read_inner_tid(struct task_id task)
{
	g_autofree char *text = task_read_file(task, "status");
	char *line = text ? strstr(text, "\nNSpid:") : NULL;

	if (!line)
		return task.tid;
	line[strcspn(line + 1, "\n") + 1] = '\0';
	line = strrchr(line, '\t');
	return line ? (pid_t)g_ascii_strtoll(line, NULL, 10) : task.tid;
}

bool task_read_identity(struct task_id task, struct thread_identity *identity)
{
	struct task_status leader;
	struct task_status status;

	if (!task_read_status(task, &status) ||
	    !task_read_status((struct task_id){ task.pid, task.pid }, &leader))
		return false;
	identity->pid = (__u32)task.pid;
	identity->tid = (__u32)task.tid;
	identity->ppid = (__u32)leader.ppid;
	identity->inner_tid = (__u32)read_inner_tid(task);
	identity->process_start = leader.started + 1;
	memcpy(identity->name, status.name, THREAD_NAME_BYTES);
	memcpy(identity->process_name, leader.name, THREAD_NAME_BYTES);
	return status.state != 'Z' && status.state != 'X';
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
	family->strangers = g_hash_table_new(NULL, NULL);
	return family;
}

void family_free(struct process_family *family)
{
	if (!family)
		return;
	g_array_unref(family->members);
	g_hash_table_destroy(family->strangers);
	g_free(family->newest_pid);
	g_free(family);
}

/* The numbers among the names in a directory. */
static GArray *list_numbers(const char *path)
{
	GArray *numbers = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	const char *name;

	while (directory && (name = g_dir_read_name(directory))) {
		pid_t number = (pid_t)g_ascii_strtoll(name, NULL, 10);

		if (number > 0)
			g_array_append_val(numbers, number);
	}
	return numbers;
}

static bool has_machine_forked(struct process_family *family)
{
	g_autofree char *load = NULL;
	const char *newest;

	if (!g_file_get_contents("/proc/loadavg", &load, NULL, NULL))
		return true;
	newest = strrchr(load, ' ');
	if (newest && g_strcmp0(newest, family->newest_pid) == 0)
		return false;
	g_free(family->newest_pid);
	family->newest_pid = g_strdup(newest);
	return true;
}

/* Takes the descendants out of `parents`, which has the parent of each newcomer. */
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
			g_hash_table_remove(family->strangers, child);
		}
	}
}

/* Not every kernel has /proc/PID/task/TID/children, so each new process is asked for its parent. */
static void look_for_children(struct process_family *family)
{
	g_autoptr(GArray) pids = list_numbers("/proc");
	g_autoptr(GHashTable) earlier = g_steal_pointer(&family->strangers);
	g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);

	family->strangers = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < family->members->len; i++)
		g_hash_table_add(members,
				 GINT_TO_POINTER(g_array_index(family->members, pid_t, i)));
	for (guint i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		struct task_status status;

		if (g_hash_table_contains(members, GINT_TO_POINTER(pid)) || pid == getpid())
			continue;
		g_hash_table_add(family->strangers, GINT_TO_POINTER(pid));
		if (!g_hash_table_contains(earlier, GINT_TO_POINTER(pid)) &&
		    task_read_status((struct task_id){ pid, pid }, &status))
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
		g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
		g_autoptr(GArray) tids = list_numbers(path);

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
