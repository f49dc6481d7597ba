#include "cli/compare.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "analyze/cluster/choice.h"
#include "analyze/compare/compare.h"
#include "analyze/compare/flame.h"
#include "analyze/compare/gate.h"
#include "analyze/step.h"
#include "analyze/view.h"
#include "base/log.h"
#include "output/progress.h"

#define NO_STEP (-1)
#define DEFAULT_NOISE_PCT 15

struct compare_config {
	struct analysis_config analysis;
	struct compare_settings settings;
	const char *baseline;
	int64_t base_step, new_step;
};

static int parse_percent(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
			 void *field, struct error *err)
{
	char *end;
	const double value = g_ascii_strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%") != 0) || !isfinite(value) || value < 0)
		return fail(err, -EINVAL, "'%s' is not a percentage; write it as 5%%", text);
	*(double *)field = value;
	return 0;
}

/* msprof-analyze takes a Python dictionary, with either kind of quotes. */
static int parse_renames(G_GNUC_UNUSED const struct option_spec *spec, const char *text,
			 void *field, struct error *err)
{
	g_auto(GStrv) parts = g_regex_split_simple(
		"(?|'([^']+)'|\"([^\"]+)\")\\s*:\\s*(?|'([^']+)'|\"([^\"]+)\")", text, G_REGEX_RAW,
		0);
	GPtrArray **renames = field;

	if (!*renames)
		*renames = g_ptr_array_new_with_free_func(g_free);
	for (int i = 0; parts[i]; i++) {
		if (i % 3)
			g_ptr_array_add(*renames, g_strdup(parts[i]));
		else if (parts[i][strspn(parts[i], "{}, \t\n")])
			return fail(err, -EINVAL,
				    "cannot read %s; write \"{'old name': 'new name'}\"", text);
	}
	return 0;
}

#define FIELD(name) offsetof(struct compare_config, name)
#define ENABLE(word, group, text)                                       \
	{                                                               \
		.name = "enable_" word "_compare", .parse = parse_flag, \
		.field = FIELD(settings.enabled[group]), .help = (text) \
	}

static const struct option_spec compare_options[] = {
	{ .name = "benchmark_profiling_path",
	  .alias = "-bp --baseline",
	  .value = "INPUT",
	  .parse = parse_text,
	  .field = FIELD(baseline),
	  .help = "The run to compare with" },
	{ .name = "fail-above",
	  .value = "PERCENT",
	  .parse = parse_percent,
	  .field = FIELD(settings.fail_above_pct),
	  .help = "Exit with status 3 if the run, or a function or range of it, slowed by more" },
	{ .name = "noise",
	  .value = "PERCENT",
	  .parse = parse_percent,
	  .field = FIELD(settings.noise_pct),
	  .help = "How much the speed of the CPUs may differ between two runs. Default: 15%" },
	{ .name = "base_step",
	  .value = "N",
	  .parse = parse_count,
	  .field = FIELD(base_step),
	  .max = INT64_MAX,
	  .help = "Only this step of the baseline" },
	{ .name = "comparison_step",
	  .value = "N",
	  .parse = parse_count,
	  .field = FIELD(new_step),
	  .max = INT64_MAX,
	  .help = "Only this step of the new run" },
	{ .name = "op_name_map",
	  .value = "MAP",
	  .parse = parse_renames,
	  .field = FIELD(settings.renames),
	  .help = "Match what was renamed: \"{'old name': 'new name'}\"" },
	{ .name = "use_input_shape",
	  .parse = parse_flag,
	  .field = FIELD(settings.by_shape),
	  .help = "Match operators by the shapes of their inputs too" },
	{ .name = "disable_details",
	  .parse = parse_flag,
	  .field = FIELD(settings.only_significant),
	  .help = "Leave what is within the noise out of the files" },
	{ .name = "use_kernel_type",
	  .parse = parse_flag,
	  .field = FIELD(settings.by_type),
	  .help = "Match kernels by their type, rather than by their whole name" },
	{ .name = "disable_module",
	  .parse = parse_flag,
	  .field = FIELD(settings.no_modules),
	  .help = "Do not compare a model's modules" },
	{ .name = "max_kernel_num",
	  .value = "N",
	  .parse = parse_no_effect,
	  .help = "Accepted; operators are compared at every depth" },
	{ .name = "gpu_flow_cat",
	  .value = "NAME",
	  .parse = parse_no_effect,
	  .help = "Accepted; a kernel is tied to its launch by its correlation id" },
	{ 0 },
};

static const struct option_spec section_options[] = {
	ENABLE("profiling", COMPARE_PROFILING, "Overall time by state"),
	ENABLE("operator", COMPARE_OPERATOR, "Functions and operators"),
	ENABLE("api", COMPARE_API, "Waits, locks, syscalls, probed and runtime calls, and marks"),
	ENABLE("kernel", COMPARE_KERNEL, "A device's kernels and copies"),
	ENABLE("communication", COMPARE_COMMUNICATION, "Collectives"),
	ENABLE("memory", COMPARE_MEMORY, "Bytes allocated, touched and copied"),
	{ 0 },
};

static const struct option_group compare_groups[] = {
	{ "Options", analysis_options, FIELD(analysis) },
	{ "Options", compare_options, 0 },
	{ "What to compare (default: all)", section_options, 0 },
	{ 0 },
};

/* Of a job, it opens the rank *rank or else the slowest, and says which in *rank. */
static int open_side(const char *path, int64_t step, int64_t *rank, struct model **model,
		     struct error *err)
{
	struct rank_choice choice;
	int rc = rank_choose(path, *rank, &choice, err);

	if (choice.ranks > 1)
		log_note("%s is a job; comparing its rank %lld", path, (long long)choice.rank);
	progress_show("Reading %s", path ?: "the newest session");
	if (rc >= 0)
		rc = model_open(choice.input ?: path, model, err);
	if (rc >= 0)
		*rank = choice.input ? choice.rank : model_int((*model)->db, "rank", SLOWEST_RANK);
	rank_choice_clear(&choice);
	return rc < 0 || step == NO_STEP ? rc : step_narrow(*model, step, err);
}

static int write_result(const struct compare_config *config, struct model *current,
			struct model *base, const char *directory, struct error *err)
{
	g_autofree char *subtitle =
		g_strdup_printf("%s, against the baseline %s", current->input, base->input);
	g_autoptr(CallTree) tree = call_tree_new();
	struct document document;
	int rc = view_open(current, view_load("analyze/compare/result.sql"), NULL, &document, err);

	document.subtitle = subtitle;
	document.flame_graph = &tree->root;
	if (rc >= 0)
		rc = compare_flame_graph(current, base, tree, err);
	return rc < 0 ? rc
		      : analysis_write(&config->analysis, &document, directory, "compare", err);
}

/* Returns whether there was a regression, or an error. */
static int compare(const struct compare_config *config, struct error *err)
{
	g_autofree char *output = g_canonicalize_filename(config->analysis.output ?: ".", NULL);
	g_autoptr(Model) current = NULL;
	g_autoptr(Model) base = NULL;
	int regressed = 0;
	int64_t rank = SLOWEST_RANK;
	int rc = open_side(config->analysis.input, config->new_step, &rank, &current, err);

	if (rc >= 0)
		rc = open_side(config->baseline, config->base_step, &rank, &base, err);
	if (rc >= 0)
		rc = analysis_make_output(output, err);
	progress_show("Comparing");
	if (rc >= 0)
		rc = compare_models(current, base, &config->settings, err);
	if (rc >= 0 && config->settings.fail_above_pct >= 0)
		rc = regressed = gate_judge(current, base, err);
	if (rc >= 0)
		rc = write_result(config, current, base, output, err);
	progress_end();
	return rc < 0 ? rc : regressed;
}

static int run_parsed(const struct command *self, const struct compare_config *config)
{
	struct error err;
	int rc;

	if (!config->baseline)
		return command_misused(self, "no baseline given; add -bp BASELINE");
	if ((config->base_step == NO_STEP) != (config->new_step == NO_STEP))
		return command_misused(self, "a step is given for one side only; give both"
					     " --base_step and --comparison_step");
	rc = compare(config, &err);
	if (rc < 0)
		return analysis_failed(self, &config->analysis, &err);
	return rc ? EXIT_REGRESSION : EXIT_DONE;
}

static const struct compare_config defaults = {
	.settings = { .noise_pct = DEFAULT_NOISE_PCT, .fail_above_pct = -1 },
	.base_step = NO_STEP,
	.new_step = NO_STEP,
};

int compare_with_defaults(const struct analysis_config *analysis, const char *baseline)
{
	struct compare_config config = defaults;

	config.analysis = *analysis;
	config.baseline = baseline;
	return run_parsed(&compare_command, &config);
}

static int run_compare(const struct command *self, char **args)
{
	struct compare_config config = defaults;
	int status;

	if (command_parse(self, args, &config, &status) &&
	    analysis_take_input(self, args, &config.analysis, &status))
		status = run_parsed(self, &config);
	g_clear_pointer(&config.settings.renames, g_ptr_array_unref);
	return status;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Show what changed between two runs, and fail if it is a regression",
	.usage = "-d INPUT -bp BASELINE [-o DIR] [options]",
	.examples = "unspool compare -d after -bp before\n"
		    "unspool compare -d new -bp main --fail-above 5%\n"
		    "unspool compare -d a.json -bp b.json --base_step 5 --comparison_step 7",
	.groups = compare_groups,
	.run = run_compare,
};
