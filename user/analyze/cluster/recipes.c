#include "analyze/cluster/recipes.h"

#include <errno.h>
#include <string.h>

#include "analyze/script_check.h"
#include "base/embedded.h"
#include "base/text.h"

#define BUILT_IN "analyze/cluster/recipes/"

static void free_recipe(void *data)
{
	struct recipe *recipe = data;

	g_free(recipe->name);
	script_free(recipe->rank);
	script_free(recipe->job);
	g_free(recipe);
}

static struct recipe *find_recipe(const GPtrArray *recipes, const char *name)
{
	for (guint i = 0; i < recipes->len; i++)
		if (g_ascii_strcasecmp(((struct recipe *)recipes->pdata[i])->name, name) == 0)
			return recipes->pdata[i];
	return NULL;
}

/* Leaves *script NULL if there is no such file. */
static int load_script(const char *directory, const char *name, bool built_in,
		       struct script **script, struct error *err)
{
	static const char *const keys[] = { "title",   "needs",	 "param", "baseline", "position",
					    "gathers", "tables", "empty", "flags",    NULL };
	g_autofree char *path = g_build_filename(directory, name, NULL);
	const struct embedded_file *file = built_in ? embedded_find(path) : NULL;
	int rc;

	if (file)
		return script_parse(path, file->text, script, err);
	if (built_in || !g_file_test(path, G_FILE_TEST_EXISTS))
		return 0;
	rc = script_load(path, script, err);
	return rc < 0 ? rc : script_check_header(*script, keys, err);
}

/* A key about the whole recipe may be in either file. */
static const char *recipe_field(const struct recipe *recipe, const char *key, const char *fallback)
{
	return script_field(recipe->header, key,
			    recipe->job ? script_field(recipe->job, key, fallback) : fallback);
}

const char *recipe_key(const struct recipe *recipe, const char *key)
{
	return recipe_field(recipe, key, NULL);
}

bool recipe_lists(const struct recipe *recipe, const char *key, const char *word)
{
	g_auto(GStrv) words = g_strsplit(recipe_key(recipe, key) ?: "", " ", -1);

	return g_strv_contains((const char *const *)words, word);
}

static char *name_of(const char *directory)
{
	g_autofree char *absolute = g_canonicalize_filename(directory, NULL);

	return g_path_get_basename(absolute);
}

static int add_recipe(GPtrArray *recipes, const char *directory, bool built_in, struct error *err)
{
	struct recipe *recipe = g_new0(struct recipe, 1);
	int rc;

	recipe->name = name_of(directory);
	g_ptr_array_remove(recipes, find_recipe(recipes, recipe->name));
	g_ptr_array_add(recipes, recipe);
	if (!g_regex_match_simple(
		    "^(?!(ranks|problems|gathered|all)$|(base_)?rank_|sqlite_)[a-z][\\w-]*$",
		    recipe->name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
		return fail(err, -EINVAL,
			    "a recipe cannot be called '%s'; use letters, digits and _, and not the"
			    " name of a table that cluster makes (ranks, problems, rank_*)",
			    recipe->name);
	rc = load_script(directory, "rank.sql", built_in, &recipe->rank, err);
	if (rc >= 0)
		rc = load_script(directory, "job.sql", built_in, &recipe->job, err);
	recipe->header = recipe->rank ?: recipe->job;
	while (rc >= 0 && recipe->rank && recipe->job && recipe->job->parameters->len)
		g_ptr_array_add(recipe->rank->parameters,
				g_ptr_array_steal_index(recipe->job->parameters, 0));
	return rc;
}

static int by_position(const void *left, const void *right)
{
	const struct recipe *a = *(struct recipe *const *)left, *b = *(struct recipe *const *)right;

	return strcmp(script_field(a->header, "position", ""),
		      script_field(b->header, "position", ""));
}

int recipes_built_in(GPtrArray **recipes, struct error *err)
{
	const struct embedded_file *file = NULL;
	int rc = 0;

	*recipes = g_ptr_array_new_with_free_func(free_recipe);
	while (rc >= 0 && (file = embedded_next(BUILT_IN, file))) {
		g_autofree char *directory = g_path_get_dirname(file->path);

		if (!find_recipe(*recipes, directory + strlen(BUILT_IN)))
			rc = add_recipe(*recipes, directory, true, err);
	}
	if (rc >= 0)
		g_ptr_array_sort(*recipes, by_position);
	return rc;
}

bool recipes_is_directory(const char *path)
{
	g_autofree char *rank = g_build_filename(path, "rank.sql", NULL);
	g_autofree char *job = g_build_filename(path, "job.sql", NULL);

	return g_file_test(rank, G_FILE_TEST_EXISTS) || g_file_test(job, G_FILE_TEST_EXISTS);
}

int recipes_add_directory(GPtrArray *recipes, const char *directory, struct error *err)
{
	g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
	const char *name;
	int added = 0;

	if (recipes_is_directory(directory))
		return add_recipe(recipes, directory, false, err);
	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(directory, name, NULL);

		if (!recipes_is_directory(path))
			continue;
		if (add_recipe(recipes, path, false, err) < 0)
			return -EINVAL;
		added++;
	}
	if (added)
		return 0;
	return fail(err, -ENOENT, "%s holds no recipe; give a directory with rank.sql or job.sql",
		    directory);
}

int recipes_check_provided(const GPtrArray *recipes, const char *name, struct error *err)
{
	static const struct {
		const char *name, *reason;
	} missing[] = {
		{ "calibrate_npu_gpu", "it reads Nsight Systems' database, which unspool does not;"
				       " compare the two PyTorch traces with 'unspool compare'" },
		{ "ep_load_balance",
		  "it reads token counts from GroupedMatmul's shapes, in a layout"
		  " that we could not check; compute_op_sum lists those shapes by rank" },
		{ "export_summary", "it writes CSV files into the profile's own folders;"
				    " compute_op_sum and cann_api_sum give those figures" },
		{ "operator_mfu", "it needs each chip's peak rate, which unspool does not know;"
				  " module_statistic gives the kernels' times" },
		{ "p2p_pairing",
		  "it changes the profiler's database, and unspool never writes to an"
		  " input; hccl_sum lists the sends and receives" },
		{ "pp_chart", "it makes a table for MindStudio Insight to draw; open"
			      " cluster_timeline.json, which -m all writes" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(missing); i++)
		if (g_ascii_strcasecmp(missing[i].name, name) == 0 && !find_recipe(recipes, name))
			return fail(err, -ENOTSUP, "msprof-analyze's %s is not provided: %s", name,
				    missing[i].reason);
	return 0;
}

static int no_such_recipe(const GPtrArray *recipes, const char *name, struct error *err)
{
	g_autofree const char **names = g_new0(const char *, recipes->len + 1);
	g_autofree char *list = NULL;
	const char *nearest;

	for (guint i = 0; i < recipes->len; i++)
		names[i] = ((struct recipe *)recipes->pdata[i])->name;
	nearest = text_nearest(name, names, recipes->len);
	if (nearest)
		return fail(err, -ENOENT, "no recipe '%s'; did you mean %s?", name, nearest);
	list = g_strjoinv(", ", (char **)names);
	return fail(err, -ENOENT, "no recipe '%s'; choose from all, %s", name, list);
}

static bool can_run(const struct recipe *recipe, bool has_baseline)
{
	return has_baseline || !recipe_field(recipe, "baseline", NULL);
}

int recipes_select(GPtrArray *recipes, const char *modes, bool has_baseline, struct error *err)
{
	g_auto(GStrv) words = g_strsplit(modes, ",", -1);
	const bool all = g_strv_contains((const char *const *)words, "all");

	for (char **word = words; *word; word++) {
		g_autofree char *name =
			recipes_is_directory(*word) ? name_of(*word) : g_strdup(*word);
		struct recipe *recipe = find_recipe(recipes, name);

		if (strcmp(name, "all") == 0)
			continue;
		if (!recipe)
			return no_such_recipe(recipes, name, err);
		if (!can_run(recipe, has_baseline))
			return fail(err, -EINVAL, "%s compares two jobs; add --bp BASELINE", name);
		recipe->is_named = true;
	}
	for (guint i = recipes->len; i-- > 0;)
		if (all ? !can_run(recipes->pdata[i], has_baseline)
			: !((struct recipe *)recipes->pdata[i])->is_named)
			g_ptr_array_remove_index(recipes, i);
	return 0;
}

const char *recipe_title(const struct recipe *recipe)
{
	return recipe_field(recipe, "title", recipe->name);
}
