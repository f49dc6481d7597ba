#include <string.h>

#include "analyze/view.h"
#include "cli/help.h"
#include "cli/input.h"
#include "output/progress.h"

struct report_config {
	struct input_config input;
	int view;
	int format;
	const char *section;
	int64_t top;
	bool full_stacks;
};

#define FIELD(name) offsetof(struct report_config, name)

static struct option_spec report_options[] = {
	{ .name = "view",
	  .value = "NAME",
	  .parse = parse_choice,
	  .field = FIELD(view),
	  .help = "What to show" },
	{ .name = "format",
	  .value = "text|csv|json",
	  .parse = parse_choice,
	  .field = FIELD(format),
	  .choices = table_format_names,
	  .help = "CSV and JSON hold every row, with times in nanoseconds" },
	{ .name = "section",
	  .value = "NAME",
	  .parse = parse_text,
	  .field = FIELD(section),
	  .help = "Only this section of the view, or 'all'. CSV holds the first unless told" },
	{ .name = "top",
	  .value = "N",
	  .parse = parse_count,
	  .field = FIELD(top),
	  .max = INT64_MAX,
	  .help = "Show N rows of each section; 0 shows all" },
	{ .name = "full-stacks",
	  .parse = parse_flag,
	  .field = FIELD(full_stacks),
	  .help = "Show stacks a frame a line, with their source lines" },
	{ 0 },
};

static const struct option_group *make_groups(void)
{
	static const struct option_group groups[] = {
		{ "Options", report_options, 0 },
		{ "Options", input_options, FIELD(input) },
		{ "Narrowing", narrowing_options, FIELD(input) },
		{ 0 },
	};
	GPtrArray *names = g_ptr_array_new();

	for (const struct view *const *view = view_list(); *view; view++)
		g_ptr_array_add(names, (*view)->name);
	g_ptr_array_add(names, NULL);
	report_options[0].choices = (const char *const *)g_ptr_array_free(names, FALSE);
	return groups;
}

static void print_views(FILE *out)
{
	fputs("\nViews:\n", out);
	for (const struct view *const *view = view_list(); *view; view++) {
		g_autofree char *term = g_strjoin(" ", (*view)->name, (*view)->operand, NULL);

		help_print_entry(out, term, (*view)->description);
	}
}

static int unknown_section(const struct command *self, const struct view *view, const char *name)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < view->sections->len; i++)
		g_string_append_printf(names, "%s, ",
				       ((struct section *)view->sections->pdata[i])->name);
	return command_misused(self,
			       "the view %s has no section '%s'; use one of %s" VIEW_ALL_SECTIONS,
			       view->name, name, names->str);
}

/* It is the last operand, unless that is plainly the input. */
static const char *take_view_operand(char **operands)
{
	guint count = g_strv_length(operands);

	if (count == 2 && model_is_session(operands[1])) {
		const char *operand = operands[0];

		operands[0] = g_steal_pointer(&operands[1]);
		return operand;
	}
	if (!count || (count == 1 && model_is_session(operands[0])))
		return NULL;
	return g_steal_pointer(&operands[count - 1]);
}

static int write_report(const struct report_config *config, const struct view *view,
			const char *operand, struct error *err)
{
	struct view_request request = {
		.format = (enum table_format)config->format,
		.operand = operand,
		.section = config->section,
		.rows = config->top < 0 ? 0
			: config->top	? config->top
					: -1,
		.full_stacks = config->full_stacks,
	};
	g_autoptr(Model) model = NULL;
	int rc = input_open(&config->input, &model, err);

	if (rc < 0)
		return rc;
	if (!view_find_section(view, "losses") || config->section || config->format == TABLE_CSV)
		input_warn_of_losses(model->db);
	progress_show("Working out the %s view", view->name);
	rc = view_write(model, view, &request, stdout, err);
	if (rc >= 0 && model->is_to_be_kept && fflush(stdout) == 0) {
		progress_show("Writing the database for later reports; Ctrl-C skips this");
		model_keep(model, &(struct error){ 0 });
		progress_end();
	}
	return rc;
}

static int run_report(const struct command *self, char **args)
{
	struct report_config config = { .top = -1 };
	const char *operand = NULL;
	const struct view *view;
	struct error err;
	int status;

	if (!command_parse(self, args, &config, &status))
		return status;
	view = view_list()[config.view];
	if (view->operand && !(operand = take_view_operand(args)))
		return command_misused(self, "the view %s needs a %s; write --view %s %s",
				       view->name, view->operand, view->name, view->operand);
	if (config.section && strcmp(config.section, VIEW_ALL_SECTIONS) != 0 &&
	    !view_find_section(view, config.section))
		return unknown_section(self, view, config.section);
	config.input.is_for_summary = g_str_equal(view->name, "summary");
	if (!input_take(self, args, &config.input, &status))
		return status;
	return write_report(&config, view, operand, &err) < 0 ? command_failed(self, &err)
							      : EXIT_DONE;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where the time went, in the terminal or as CSV or JSON",
	.usage = "[INPUT] [--view NAME] [options]\n[INPUT] --view lines FUNCTION [options]",
	.examples = "unspool report\n"
		    "unspool report --view locks\n"
		    "unspool report --view functions --thread 'worker*' --from 2 --to 5\n"
		    "unspool report --view threads --format csv > threads.csv",
	.make_groups = make_groups,
	.print_details = print_views,
	.run = run_report,
};
