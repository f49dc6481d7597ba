#include "record/sources/cpu/cgroups.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/procfs.h"

struct hierarchy {
	char *mount;	   /* NULL if it is not mounted */
	char *root;	   /* the path of the cgroup that is mounted there; empty for "/" */
	GHashTable *paths; /* by id; NULL for one that was looked for in vain */
	bool is_scanned;
};

struct cgroups {
	struct hierarchy unified, cpu_v1;
};

static bool lists_cpu(const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, ",", -1);

	return g_strv_contains((const char *const *)names, "cpu");
}

/* A line of mountinfo is "ID PARENT DEVICE ROOT MOUNT ... - TYPE SOURCE OPTIONS". */
static void note_mount(struct cgroups *cgroups, const char *line)
{
	g_auto(GStrv) words = strstr(line, " - cgroup") ? g_strsplit(line, " ", -1) : NULL;
	guint count = words ? g_strv_length(words) : 0;
	struct hierarchy *hierarchy = NULL;
	g_autofree char *root = NULL;

	if (count < 10)
		return;
	if (strcmp(words[count - 3], "cgroup2") == 0)
		hierarchy = &cgroups->unified;
	else if (lists_cpu(words[count - 1]))
		hierarchy = &cgroups->cpu_v1;
	root = g_strcompress(strcmp(words[3], "/") == 0 ? "" : words[3]);
	/* Of several mounts, keep the one that shows most. */
	if (!hierarchy || (hierarchy->mount && strlen(hierarchy->root) < strlen(root)))
		return;
	g_free(hierarchy->mount);
	g_free(hierarchy->root);
	hierarchy->mount = g_strcompress(words[4]);
	hierarchy->root = g_steal_pointer(&root);
}

struct cgroups *cgroups_new(void)
{
	struct cgroups *cgroups = g_new0(struct cgroups, 1);
	g_autofree char *mounts = procfs_read("/proc/self/mountinfo");
	g_auto(GStrv) lines = g_strsplit(mounts ?: "", "\n", -1);

	cgroups->unified.paths = g_hash_table_new(NULL, NULL);
	cgroups->cpu_v1.paths = g_hash_table_new(NULL, NULL);
	for (char **line = lines; *line; line++)
		note_mount(cgroups, *line);
	return cgroups;
}

static void clear_hierarchy(struct hierarchy *hierarchy)
{
	g_free(hierarchy->mount);
	g_free(hierarchy->root);
	g_hash_table_destroy(hierarchy->paths);
}

void cgroups_free(struct cgroups *cgroups)
{
	clear_hierarchy(&cgroups->unified);
	clear_hierarchy(&cgroups->cpu_v1);
	g_free(cgroups);
}

bool cgroups_cpu_is_v1(const struct cgroups *cgroups)
{
	return cgroups->cpu_v1.mount;
}

static char *directory_of(const struct hierarchy *hierarchy, const char *path)
{
	if (!hierarchy->mount || !path || !g_str_has_prefix(path, hierarchy->root))
		return NULL;
	path += strlen(hierarchy->root);
	/* A path that begins with "/.." lies outside our cgroup namespace. */
	if ((*path && *path != '/') || g_str_has_prefix(path, "/../") || strcmp(path, "/..") == 0)
		return NULL;
	return g_strconcat(hierarchy->mount, path, NULL);
}

char *cgroups_cpu_directory(const struct cgroups *cgroups, const char *path)
{
	return directory_of(cgroups_cpu_is_v1(cgroups) ? &cgroups->cpu_v1 : &cgroups->unified,
			    path);
}

/* A line of /proc/PID/cgroup is "ID:CONTROLLERS:PATH". Version 2 lists no controllers. */
static const char *path_of_process(pid_t pid, bool is_v1)
{
	g_autofree char *text = procfs_read("/proc/%d/cgroup", pid);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3);

		if (g_strv_length(fields) == 3 && (is_v1 ? lists_cpu(fields[1]) : !*fields[1]))
			return g_intern_string(fields[2]);
	}
	return NULL;
}

/* Returns false if the cgroup has no directory here. */
static bool remember(struct hierarchy *hierarchy, const char *path)
{
	g_autofree char *directory = directory_of(hierarchy, path);
	struct stat status;

	if (!directory || stat(directory, &status))
		return false;
	g_hash_table_insert(hierarchy->paths, GSIZE_TO_POINTER(status.st_ino),
			    (gpointer)g_intern_string(path));
	return true;
}

static void scan(struct hierarchy *hierarchy)
{
	GQueue paths = G_QUEUE_INIT;

	for (char *path = g_strdup(hierarchy->root); path; path = g_queue_pop_head(&paths)) {
		g_autofree char *directory = directory_of(hierarchy, path);
		DIR *listing = remember(hierarchy, *path ? path : "/") ? opendir(directory) : NULL;
		const struct dirent *entry;

		while (listing && (entry = readdir(listing))) {
			if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
			    strcmp(entry->d_name, "..") != 0)
				g_queue_push_tail(&paths,
						  g_strconcat(path, "/", entry->d_name, NULL));
		}
		if (listing)
			closedir(listing);
		g_free(path);
	}
	hierarchy->is_scanned = true;
}

void cgroups_allow_scan(struct cgroups *cgroups)
{
	cgroups->unified.is_scanned = false;
	cgroups->cpu_v1.is_scanned = false;
}

static const char *path_of_id(struct hierarchy *hierarchy, uint64_t id, pid_t pid, bool is_v1)
{
	gpointer key = GSIZE_TO_POINTER(id);
	const char *path;

	if (!id || g_hash_table_contains(hierarchy->paths, key))
		return g_hash_table_lookup(hierarchy->paths, key);
	path = path_of_process(pid, is_v1);
	/* With no directory to check the id against, take the process's word. */
	if (path && !remember(hierarchy, path))
		return path;
	if (!g_hash_table_contains(hierarchy->paths, key) && hierarchy->mount &&
	    !hierarchy->is_scanned) {
		scan(hierarchy);
		g_hash_table_insert(hierarchy->paths, key,
				    g_hash_table_lookup(hierarchy->paths, key));
	}
	return g_hash_table_lookup(hierarchy->paths, key);
}

static struct cgroup_paths choose(const struct cgroups *cgroups, const char *unified,
				  const char *cpu_v1)
{
	bool says_little = !unified || strcmp(unified, "/") == 0;

	if (!cgroups_cpu_is_v1(cgroups))
		return (struct cgroup_paths){ unified, unified };
	return (struct cgroup_paths){ says_little ? cpu_v1 : unified, cpu_v1 };
}

struct cgroup_paths cgroups_of_process(struct cgroups *cgroups, pid_t pid)
{
	return choose(cgroups, path_of_process(pid, false),
		      cgroups_cpu_is_v1(cgroups) ? path_of_process(pid, true) : NULL);
}

struct cgroup_paths cgroups_by_ids(struct cgroups *cgroups, struct cgroup_ids ids, pid_t pid)
{
	/* A task of the root that is in an autogroup has no id. */
	const char *cpu_v1 = "/";

	if (cgroups_cpu_is_v1(cgroups) && ids.cpu)
		cpu_v1 = path_of_id(&cgroups->cpu_v1, ids.cpu, pid, true);
	return choose(cgroups, path_of_id(&cgroups->unified, ids.unified, pid, false), cpu_v1);
}
