#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "analyze/cluster/inputs.h"
#include "analyze/cluster/output.h"
#include "base/log.h"
#include "base/output_file.h"
#include "cli/analysis.h"
#include "cli/cluster_timeline.h"
#include "cli/input.h"
#include "model/spans.h"
#include "output/progress.h"

#define MAX_TIMELINE_RANKS 32

enum export_type {
	EXPORT_DB,
	EXPORT_TEXT,
	EXPORT_NOTEBOOK
};
enum timeline {
	TIMELINE_AUTO,
	TIMELINE_ON,
	TIMELINE_OFF
};
enum parallel_mode {
	MODE_CONCURRENT,
	MODE_SEQUENTIAL
};

struct cluster_config {
	struct analysis_config analysis;
	struct input_config span; /* only its filter and traces */
	const char *modes, *baseline;
	const char *recipe_directory; /* read before the other options, by load_recipes() */
	GPtrArray *recipes;
	GArray *ranks;
	int64_t step, threads;
	int export_type, parallel_mode, timeline;
};

static int parse_ranks(G_GNUC_UNUSED const struct option_spec *spec, const char *text, void *field,
		       struct error *err)
{
	g_auto(GStrv) words = g_strsplit(text, ",", -1);
	GArray **ranks = field;

	g_clear_pointer(ranks, g_array_unref);
	if (strcmp(text, "all") == 0)
		return 0;
	*ranks = g_array_new(FALSE, FALSE, sizeof(struct rank_span));
	for (char **word = words; *word; word++) {
		char *dash = strchr(g_strstrip(*word), '-');
		gint64 low, high;

		if (dash)
			*dash = '\0';
		if (!g_ascii_string_to_signed(*word, 10, 0, INT32_MAX, &low, NULL) ||
		    !g_ascii_string_to_signed(dash ? dash + 1 : *word, 10, low, INT32_MAX, &high,
					      NULL))
			return fail(err, -EINVAL,
				    "'%s' is not a list of ranks; write it as 0,2,8-15", text);
		g_array_append_vals(*ranks, &(struct rank_span){ low, high }, 1);
	}
	return 0;
}

/* Sets the parameter of the option's name in each recipe that has one. */
static int parse_recipe_argument(const struct option_spec *spec, const char *text, void *field,
				 struct error *err)
{
	const GPtrArray *recipes = *(GPtrArray **)field;
	int rc = 0;

	for (guint i = 0; rc >= 0 && i < recipes->len; i++) {
		const struct recipe *recipe = recipes->pdata[i];
		struct script_parameter *parameter = script_parameter(recipe->header, spec->name);

		if (parameter)
			rc = script_parameter_set(parameter, spec->value ? text : "1", err);
	}
	return rc;
}

#define FIELD(name) offsetof(struct cluster_config, name)

static const struct option_spec cluster_options[] = {
	{ .name = "mode",
	  .alias = "-m",
	  .value = "RECIPE",
	  .parse = parse_text,
	  .field = FIELD(modes),
	  .help = "all (the default), or a comma list of recipes or of their directories" },
	{ .name = "recipes",
	  .value = "DIR",
	  .parse = parse_text,
	  .field = FIELD(recipe_directory),
	  .help = "Add the recipes in this directory. Repeatable" },
	{ .name = "bp",
	  .alias = "-bp --baseline",
	  .value = "DIR",
	  .parse = parse_text,
	  .field = FIELD(baseline),
	  .help = "Another job to compare with" },
	{ .name = "rank_list",
	  .value = "LIST",
	  .parse = parse_ranks,
	  .field = FIELD(ranks),
	  .help = "Only these ranks, as in 0,2,8-15" },
	{ .name = "step_id",
	  .value = "N",
	  .parse = parse_count,
	  .field = FIELD(step),
	  .min = ALL_STEPS,
	  .max = INT64_MAX,
	  .help = "Only this step" },
	{ .name = "timeline",
	  .value = "auto|on|off",
	  .parse = parse_choice,
	  .field = FIELD(timeline),
	  .choices = (const char *const[]){ "auto", "on", "off", NULL },
	  .help = "Merge the ranks into one Chrome trace. auto: with -m all, up to 32 ranks" },
	{ .name = "jobs",
	  .alias = "-j",
	  .value = "N",
	  .parse = parse_count,
	  .field = FIELD(threads),
	  .min = 1,
	  .max = 1024,
	  .help = "Read this many ranks at once. Default: one for each CPU, up to 8" },
	{ .name = "parallel_mode",
	  .value = "concurrent|sequential",
	  .parse = parse_choice,
	  .field = FIELD(parallel_mode),
	  .choices = (const char *const[]){ "concurrent", "sequential", NULL },
	  .help = "sequential is --jobs 1" },
	{ .name = "export_type",
	  .value = "db|text|notebook",
	  .parse = parse_choice,
	  .field = FIELD(export_type),
	  .choices = (const char *const[]){ "db", "text", "notebook", NULL },
	  .help = "Accepted; the database, the CSV files and the page are always written" },
	{ 0 },
};

static const struct option_group cluster_groups[] = {
	{ "Options", analysis_options, FIELD(analysis) },
	{ "Options", cluster_options, 0 },
	{ "Options for each input", span_options, FIELD(span) },
	{ 0 },
};

/* The value if args[0] is that option, else NULL. */
static const char *value_of(char **args, const char *option)
{
	const size_t length = strlen(option);

	if (strncmp(args[0], option, length) != 0)
		return NULL;
	return args[0][length] == '=' ? args[0] + length + 1 : args[0][length] ? NULL : args[1];
}

static char **modes_at(char **args)
{
	return g_strsplit(value_of(args, "-m") ?: value_of(args, "--mode") ?: "", ",", -1);
}

/* Recipes declare options, so they are read before the options are. */
static int load_recipes(char **args, GPtrArray **recipes, struct error *err)
{
	int rc = recipes_built_in(recipes, err);

	for (; rc >= 0 && *args; args++) {
		const char *directory = value_of(args, "--recipes");
		g_auto(GStrv) modes = modes_at(args);

		if (directory)
			rc = recipes_add_directory(*recipes, directory, err);
		for (char **mode = modes; rc >= 0 && *mode; mode++)
			if (recipes_is_directory(*mode))
				rc = recipes_add_directory(*recipes, *mode, err);
	}
	return rc;
}

/* Checked before the options too, as such a recipe has options that we do not know. */
static int check_modes(char **args, const GPtrArray *recipes, struct error *err)
{
	int rc = 0;

	for (; rc >= 0 && *args; args++) {
		g_auto(GStrv) modes = modes_at(args);

		for (char **mode = modes; rc >= 0 && *mode; mode++)
			rc = recipes_check_provided(recipes, *mode, err);
	}
	return rc;
}

/* A table of options, whose help is kept in `texts`. */
static GArray *recipe_options(const GPtrArray *recipes, GStringChunk *texts)
{
	GArray *options = g_array_new(TRUE, TRUE, sizeof(struct option_spec));

	for (guint i = 0; i < recipes->len; i++) {
		const struct recipe *recipe = recipes->pdata[i];

		for (guint j = 0; j < recipe->header->parameters->len; j++) {
			const struct script_parameter *parameter =
				recipe->header->parameters->pdata[j];
			g_autofree char *help = g_strdup_printf("%s: %s. Default: %s", recipe->name,
								parameter->help, parameter->value);
			const bool is_flag = recipe_lists(recipe, "flags", parameter->name);
			const struct option_spec option = { .name = parameter->name,
							    .value = is_flag ? NULL : "VALUE",
							    .parse = parse_recipe_argument,
							    .field = FIELD(recipes),
							    .help = g_string_chunk_insert(texts,
											  help) };

			g_array_append_val(options, option);
		}
	}
	return options;
}

static void print_recipes(FILE *out)
{
	g_autoptr(GPtrArray) recipes = NULL;
	struct error err;

	if (recipes_built_in(&recipes, &err) < 0)
		return;
	fputs("\nRecipes:\n", out);
	for (guint i = 0; i < recipes->len; i++) {
		const struct recipe *recipe = recipes->pdata[i];

		fprintf(out, "  %-30s%s\n", recipe->name, recipe_title(recipe));
	}
}

/* As in msprof-analyze, the results go beside the ranks unless -o is given. */
static char *output_path(const struct cluster_config *config, const char *input)
{
	g_autofree char *beside = g_file_test(input, G_FILE_TEST_IS_DIR)
					  ? g_strdup(input)
					  : g_path_get_dirname(input);
	g_autofree char *path =
		g_build_filename(config->analysis.output ?: beside, CLUSTER_OUTPUT_NAME, NULL);

	return g_canonicalize_filename(path, NULL);
}

static bool wants_timeline(const struct cluster_config *config, sqlite3 *job)
{
	if (config->timeline != TIMELINE_AUTO || strcmp(config->modes, "all") != 0)
		return config->timeline == TIMELINE_ON;
	if (sql_int(job, "SELECT count(*) FROM ranks", 0) <= MAX_TIMELINE_RANKS)
		return true;
	log_note("no timeline is merged of so many ranks; use --rank_list, or --timeline on");
	return false;
}

static int write_files(const struct cluster_config *config, const struct job_request *request,
		       struct model *job, const char *output, struct error *err)
{
	g_autofree char *parent = g_path_get_dirname(output);
	int rc = analysis_make_output(parent, err);
	const int fd = rc < 0 ? rc : output_directory(AT_FDCWD, output, err);
	struct cluster_result result;

	if (fd < 0)
		return fd;
	rc = cluster_result_open(job, request, &result, err);
	if (rc >= 0)
		rc = cluster_write(&result.document, fd, err);
	if (rc >= 0 && wants_timeline(config, job->db))
		rc = cluster_timeline_write(job->db, request, fd, err);
	else
		unlinkat(fd, CLUSTER_TIMELINE_NAME, 0); /* an earlier run's would mislead */
	close(fd);
	if (rc >= 0)
		rc = analysis_print(&config->analysis, &result.document,
				    "cluster.html, cluster_analysis.db and more", output, err);
	cluster_result_clear(&result);
	return rc;
}

static int analyze(const struct cluster_config *config, struct error *err)
{
	g_autoptr(GHashTable) overlays = overlays_new();
	const struct job_request request = {
		.path = config->analysis.input,
		.baseline = config->baseline,
		.recipes = config->recipes,
		.ranks = config->ranks,
		.opening = { config->span.filter, config->step, config->span.traces, overlays },
		.threads = config->parallel_mode == MODE_SEQUENTIAL ? 1 : (int)config->threads,
	};
	g_autofree char *output = output_path(config, request.path);
	g_autoptr(Model) job = NULL;
	int rc = job_analyze(&request, &job, err);

	progress_end();
	cluster_warn(job->db);
	if (rc >= 0)
		rc = write_files(config, &request, job, output, err);
	return rc;
}

static int run_parsed(const struct command *self, struct cluster_config *config)
{
	struct error err;
	int status;

	if (!config->analysis.input)
		return command_misused(self,
				       "no job given; add -d DIR, the directory of its ranks");
	if (!input_take(self, (char *[]){ NULL }, &config->span, &status))
		return status;
	if (config->step != ALL_STEPS && filter_cuts_time(&config->span.filter))
		return command_misused(
			self, "--step_id is a span too; give it or --from, --to and --range");
	if (recipes_select(config->recipes, config->modes, config->baseline != NULL, &err) < 0)
		return command_misused(self, "%s", err.message);
	if (config->export_type == EXPORT_NOTEBOOK)
		log_note("no notebook is written; pandas reads the database and the CSV files");
	return analyze(config, &err) < 0 ? analysis_failed(self, &config->analysis, &err)
					 : EXIT_DONE;
}

static int run_with_recipes(const struct command *self, struct cluster_config *config, char **args)
{
	g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
	g_autoptr(GArray) options = recipe_options(config->recipes, texts);
	const struct option_group groups[] = {
		cluster_groups[0],
		cluster_groups[1],
		cluster_groups[2],
		{ "Options of recipes", (const void *)options->data, 0 },
		{ 0 },
	};
	struct command extended = *self;
	int status;

	extended.groups = groups;
	if (command_parse(&extended, args, config, &status) &&
	    analysis_take_input(self, args, &config->analysis, &status))
		return run_parsed(self, config);
	return status;
}

static int run_cluster(const struct command *self, char **args)
{
	struct cluster_config config = {
		.modes = "all",
		.step = ALL_STEPS,
		.threads = MIN(g_get_num_processors(), MAX_DEFAULT_THREADS),
	};
	struct error err;
	int status;

	if (load_recipes(args, &config.recipes, &err) < 0)
		status = command_failed(self, &err);
	else if (check_modes(args, config.recipes, &err) < 0)
		status = command_misused(self, "%s", err.message);
	else
		status = run_with_recipes(self, &config, args);
	g_clear_pointer(&config.recipes, g_ptr_array_unref);
	g_clear_pointer(&config.ranks, g_array_unref);
	return status;
}

const struct command cluster_command = {
	.name = "cluster",
	.summary = "Compare the ranks of a parallel job, and find the slow one",
	.usage = "[-m RECIPE|all] -d DIR [-o DIR] [options]",
	.examples = "mpirun -n 4 unspool collect -o job ./app && unspool cluster -d job\n"
		    "unspool cluster -m slow_rank -d traces --step_id 551\n"
		    "unspool cluster -m cluster_time_compare_summary -d job --bp older-job",
	.groups = cluster_groups,
	.print_details = print_recipes,
	.run = run_cluster,
};
