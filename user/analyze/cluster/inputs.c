#include "analyze/cluster/inputs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "model/import/ascend.h"
#include "model/import/trace.h"

#define MAX_DEPTH 3

struct found {
	char *path;
	int64_t changed_s;
};

/* A trace that is packed in a way that we do not read counts too, so that it is reported. */
static bool has_input_suffix(const char *name)
{
	return g_regex_match_simple("\\.(db|json(\\.(gz|txt|zst|xz|bz2|zip))?)$", name,
				    G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_recording(const char *path, const char *name)
{
	static const char *const results[] = { "advisor.json", "compare.json", "analysis.db",
					       NULL };
	g_autofree char *trace = NULL;

	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		return has_input_suffix(name) && !g_strv_contains(results, name) &&
		       !g_str_has_prefix(name, "profiler_info");
	trace = trace_in_directory(path) ?: ascend_database_in(path);
	/* A damaged session counts too, by its name, so that it is reported. */
	return trace || model_is_session(path) || g_str_has_prefix(name, "PROF_") ||
	       g_pattern_match_simple("unspool-*_*-*-*_*-*-*", name);
}

/* The age is that of raw/, as analysing a session touches its directory. */
static void add_found(GArray *found, const char *path)
{
	g_autofree char *raw = g_build_filename(path, "raw", NULL);
	struct found entry = { .path = g_strdup(path) };
	struct stat status;

	if (stat(raw, &status) == 0 || stat(path, &status) == 0)
		entry.changed_s = status.st_mtime;
	g_array_append_val(found, entry);
}

/* Adds to `deeper` the directories that may hold more. */
static void scan(const char *directory, GArray *found, GPtrArray *deeper)
{
	g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
	const char *name;

	/* An unreadable directory may be a rank's. Opening it later reports the error. */
	if (!dir)
		add_found(found, directory);
	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(directory, name, NULL);

		if (name[0] == '.' || strcmp(name, CLUSTER_OUTPUT_NAME) == 0)
			continue;
		if (is_recording(path, name))
			add_found(found, path);
		else if (g_file_test(path, G_FILE_TEST_IS_DIR))
			g_ptr_array_add(deeper, g_steal_pointer(&path));
	}
}

static void scan_levels(const char *top, GArray *found)
{
	g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
	guint next = 0;

	g_ptr_array_add(directories, g_strdup(top));
	for (int depth = 0; depth < MAX_DEPTH; depth++)
		for (const guint end = directories->len; next < end; next++)
			scan(directories->pdata[next], found, directories);
}

static int newest_first(const void *left, const void *right)
{
	const struct found *a = left, *b = right;

	if (a->changed_s != b->changed_s)
		return a->changed_s > b->changed_s ? -1 : 1;
	return strcmp(b->path, a->path);
}

int inputs_find(const char *path, GPtrArray **inputs, struct error *err)
{
	g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct found));
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autofree char *name = g_path_get_basename(absolute);
	struct stat status;

	*inputs = g_ptr_array_new_with_free_func(g_free);
	if (stat(path, &status) < 0)
		return fail(err, -errno,
			    "cannot read %s: %s; give the directory of the job's ranks", path,
			    g_strerror(errno));
	if (!S_ISDIR(status.st_mode) || is_recording(absolute, name))
		add_found(found, absolute);
	else
		scan_levels(absolute, found);
	g_array_sort(found, newest_first);
	for (guint i = 0; i < found->len; i++)
		g_ptr_array_add(*inputs, g_array_index(found, struct found, i).path);
	if (!found->len)
		return fail(err, -ENOENT,
			    "%s holds no sessions or traces; record the ranks with"
			    " 'mpirun unspool collect -o DIR app'",
			    path);
	return 0;
}

bool inputs_is_trace(const char *path)
{
	g_autofree char *inner = trace_in_directory(path);

	return inner || (!g_file_test(path, G_FILE_TEST_IS_DIR) && !g_str_has_suffix(path, ".db"));
}

static void add_once(GPtrArray *inputs, const char *path)
{
	g_autofree char *absolute =
		model_is_pipe(path) ? g_strdup(path) : g_canonicalize_filename(path, NULL);

	if (!g_ptr_array_find_with_equal_func(inputs, absolute, g_str_equal, NULL))
		g_ptr_array_add(inputs, g_steal_pointer(&absolute));
}

int inputs_add_traces(GPtrArray *inputs, const char *const *paths, struct error *err)
{
	for (; paths && *paths; paths++) {
		g_autoptr(GPtrArray) found = NULL;
		bool has_any = false;

		if (!g_file_test(*paths, G_FILE_TEST_IS_DIR)) {
			add_once(inputs, *paths);
			continue;
		}
		inputs_find(*paths, &found, err);
		for (guint i = 0; i < found->len; i++) {
			if (!inputs_is_trace(found->pdata[i]))
				continue;
			add_once(inputs, found->pdata[i]);
			has_any = true;
		}
		if (!has_any)
			return fail(
				err, -ENOENT,
				"%s holds no trace; give --with a Chrome trace, or a directory of them",
				*paths);
	}
	return 0;
}

int64_t inputs_rank_in_name(const char *path)
{
	g_auto(GStrv) parts = g_regex_split_simple("rank[-_]?(\\d{1,9})(?!\\d)[^/]*$", path,
						   G_REGEX_CASELESS | G_REGEX_RAW, 0);

	return g_strv_length(parts) > 1 ? g_ascii_strtoll(parts[1], NULL, 10) : -1;
}
