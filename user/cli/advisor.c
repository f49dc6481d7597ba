#include <string.h>

#include "analyze/cluster/choice.h"
#include "analyze/findings.h"
#include "analyze/view.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/analysis.h"
#include "cli/compare.h"
#include "cli/input.h"
#include "output/progress.h"
#include "output/terminal.h"

struct advisor_config {
	struct analysis_config analysis;
	struct input_config input;
	const char *baseline;
	GPtrArray *directories, *settings;
	int language;
	bool list;
};

#define FIELD(name) offsetof(struct advisor_config, name)

static const char *const groups[] = { "all", "schedule", "computation", NULL };
static const char *const languages[] = { "en", "cn", NULL };

static const struct option_spec advisor_options[] = {
	{ .name = "benchmark_profiling_path",
	  .alias = "-bp",
	  .value = "INPUT",
	  .parse = parse_text,
	  .field = FIELD(baseline),
	  .help = "Also compare with this baseline, as 'unspool compare' does" },
	{ .name = "rules",
	  .value = "DIR",
	  .parse = parse_text_list,
	  .field = FIELD(directories),
	  .help = "Also apply each NAME.sql of this directory. Repeatable" },
	{ .name = "set",
	  .value = "RULE.PARAMETER=VALUE",
	  .parse = parse_text_list,
	  .field = FIELD(settings),
	  .help = "Change a threshold. Repeatable" },
	{ .name = "list",
	  .parse = parse_flag,
	  .field = FIELD(list),
	  .help = "Show the rules and their thresholds" },
	{ .name = "language",
	  .alias = "-l",
	  .value = "en|cn",
	  .parse = parse_choice,
	  .field = FIELD(language),
	  .choices = languages,
	  .help = "Accepted; the advice is in English" },
	{ .name = "cann_version",
	  .alias = "-cv",
	  .value = "VERSION",
	  .parse = parse_no_effect,
	  .help = "Accepted; the rules hold for every version" },
	{ .name = "torch_version",
	  .alias = "-tv",
	  .value = "VERSION",
	  .parse = parse_no_effect,
	  .help = "Accepted; the rules hold for every version" },
	{ .name = "profiling_type",
	  .alias = "-pt",
	  .value = "TYPE",
	  .parse = parse_no_effect,
	  .help = "Accepted; the input shows its own type" },
	{ 0 },
};

static const struct option_group advisor_groups[] = {
	{ "Options", analysis_options, FIELD(analysis) },
	{ "Options", advisor_options, 0 },
	{ "Narrowing", narrowing_options, FIELD(input) },
	{ 0 },
};

static void print_rules(const GPtrArray *rules, FILE *out)
{
	const struct terminal terminal = terminal_of(out);

	for (guint i = 0; i < rules->len; i++) {
		const struct rule *rule = rules->pdata[i];
		g_autofree char *heading = g_strdup_printf(
			"%s (%s): %s", rule->name, script_field(rule->script, "group", "all"),
			script_field(rule->script, "title", ""));

		terminal_write_wrapped(&terminal, TONE_STRONG, 0, heading);
		for (guint j = 0; j < rule->script->parameters->len; j++) {
			const struct script_parameter *parameter =
				rule->script->parameters->pdata[j];
			g_autofree char *line = g_strdup_printf("%s=%s  %s", parameter->name,
								parameter->value, parameter->help);

			fputs("   ", out);
			terminal_write_wrapped(&terminal, TONE_PLAIN, 3, line);
		}
	}
}

static int advise(const struct advisor_config *config, const struct rank_choice *choice,
		  const GPtrArray *rules, struct error *err)
{
	g_autofree char *output = g_canonicalize_filename(config->analysis.output ?: ".", NULL);
	g_autoptr(Model) model = NULL;
	g_autofree char *subtitle = NULL;
	struct document document;
	struct input_config input = config->input;
	int rc;

	input.path = choice->input ?: input.path;
	rc = input_open(&input, &model, err);
	if (rc >= 0)
		rc = rank_choice_describe(choice, model, err);
	if (rc >= 0)
		rc = analysis_make_output(output, err);
	if (rc < 0)
		return rc;
	progress_show("Applying the rules");
	rc = advisor_find(model, rules, err);
	progress_end();
	if (rc >= 0)
		rc = view_open(model, view_load("analyze/advisor/result.sql"), NULL, &document,
			       err);
	subtitle = g_strdup_printf(
		"%s. Costliest first; a cost is an estimate, summed over threads.", model->input);
	document.subtitle = subtitle;
	return rc < 0 ? rc : analysis_write(&config->analysis, &document, output, "advisor", err);
}

static int compare_too(const struct advisor_config *config)
{
	const struct analysis_config analysis = {
		.input = config->input.path,
		.output = config->analysis.output,
		.is_silent = config->analysis.agent,
	};

	if (!analysis.is_silent)
		putchar('\n');
	return compare_with_defaults(&analysis, config->baseline);
}

static int run_rules(const struct command *self, const struct advisor_config *config,
		     const char *group)
{
	g_autoptr(GPtrArray) rules = NULL;
	struct rank_choice choice;
	struct error err;
	int rc = rules_built_in(&rules, &err);

	for (guint i = 0; rc >= 0 && config->directories && i < config->directories->len; i++)
		rc = rules_add_directory(rules, config->directories->pdata[i], &err);
	if (rc < 0)
		return command_failed(self, &err);
	for (guint i = 0; config->settings && i < config->settings->len; i++)
		if (rules_set(rules, config->settings->pdata[i], &err) < 0)
			return command_misused(self, "%s", err.message);
	if (strcmp(group, "all") != 0)
		rules_keep_group(rules, group);
	if (config->list) {
		print_rules(rules, stdout);
		return EXIT_DONE;
	}
	if (config->language != 0)
		log_note("the advice is in English only");
	rc = rank_choose(config->input.path, SLOWEST_RANK, &choice, &err);
	if (rc >= 0)
		rc = advise(config, &choice, rules, &err);
	rank_choice_clear(&choice);
	if (rc < 0)
		return analysis_failed(self, &config->analysis, &err);
	return config->baseline ? compare_too(config) : EXIT_DONE;
}

static int run_operands(const struct command *self, struct advisor_config *config, char **args)
{
	const char *group = *args && g_strv_contains(groups, *args) ? *args++ : NULL;
	int status;

	if (!group && *args && !g_file_test(*args, G_FILE_TEST_EXISTS)) {
		const char *nearest = text_nearest(*args, groups, G_N_ELEMENTS(groups) - 1);

		if (nearest)
			return command_misused(self, "no rules called '%s'; did you mean %s?",
					       *args, nearest);
	}
	config->input.path = config->analysis.input;
	if (!input_take(self, args, &config->input, &status))
		return status;
	if (config->baseline && config->input.path && model_is_pipe(config->input.path))
		return command_misused(self,
				       "-bp reads the input twice, which a pipe does not allow;"
				       " save the trace in a file");
	return run_rules(self, config, group ?: "all");
}

static int run_advisor(const struct command *self, char **args)
{
	struct advisor_config config = { 0 };
	int status;

	if (command_parse(self, args, &config, &status))
		status = run_operands(self, &config, args);
	g_clear_pointer(&config.directories, g_ptr_array_unref);
	g_clear_pointer(&config.settings, g_ptr_array_unref);
	return status;
}

const struct command advisor_command = {
	.name = "advisor",
	.summary = "Say what to change, with the evidence and the time that it costs",
	.usage = "all|schedule|computation [-d INPUT] [-o DIR] [options]",
	.examples = "unspool advisor all\n"
		    "unspool advisor schedule -d trace.json.gz -o advice\n"
		    "unspool advisor all --rules my-rules --set lock-contention.min_pct=1",
	.operands = groups,
	.groups = advisor_groups,
	.run = run_advisor,
};
