#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/input.h"
#include "export/export.h"
#include "export/session_exports.h"

struct format {
	const char *name;
	const char *suffix;
	exporter *write; /* NULL for many files */
	bool weighed;	 /* takes --weight */
	const char *description;
};

static const struct format formats[] = {
	{ "html", ".html", export_html, false, "One page that explains the run" },
	{ "perfetto", ".pftrace", export_perfetto, false, "The timeline, for ui.perfetto.dev" },
	{ "json", ".json", export_chrome_trace, false, "The timeline as a Chrome trace" },
	{ "flamegraph", ".svg", export_flamegraph, true, "A flame graph, as SVG" },
	{ "folded", ".folded", export_folded, true,
	  "A stack a line, for speedscope and flamegraph.pl" },
	{ "pprof", ".pb.gz", export_pprof, true, "Stacks for go tool pprof" },
	{ "csv", ".csv", export_csv, false, "The run's details and summaries" },
	{ "db", ".db", export_database, false, "The SQLite database" },
	{ "text", "", NULL, false, "All that collect --type=text writes, into a directory" },
};

struct export_config {
	struct input_config input;
	int format, weight; /* -1 if not given */
	const char *output;
};

#define FIELD(name) offsetof(struct export_config, name)

static const char *format_names[G_N_ELEMENTS(formats) + 1];

static const struct option_spec export_options[] = {
	{ .name = "format",
	  .value = "FORMAT",
	  .parse = parse_choice,
	  .field = FIELD(format),
	  .choices = format_names,
	  .help = "What to write; if left out, the ending of PATH says" },
	{ .name = "output",
	  .alias = "-o",
	  .value = "PATH",
	  .parse = parse_text,
	  .field = FIELD(output),
	  .help = "A file, or a directory for it; by default, standard output" },
	{ .name = "weight",
	  .value = "wall|cpu|wait",
	  .parse = parse_choice,
	  .field = FIELD(weight),
	  .choices = stack_weight_names,
	  .help = "The time that flamegraph, folded and pprof count; by default, wall" },
	{ 0 },
};

static const struct option_group *make_groups(void)
{
	static const struct option_group groups[] = {
		{ "Options", export_options, 0 },
		{ "Options", input_options, FIELD(input) },
		{ "Narrowing", narrowing_options, FIELD(input) },
		{ 0 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		format_names[i] = formats[i].name;
	return groups;
}

static void print_formats(FILE *out)
{
	fputs("\nFormats:\n", out);
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		fprintf(out, "  %-11s %-9s %s\n", formats[i].name, formats[i].suffix,
			formats[i].description);
}

static const struct format *chosen_format(const struct export_config *config)
{
	if (config->format >= 0)
		return &formats[config->format];
	for (size_t i = 0; config->output && i < G_N_ELEMENTS(formats); i++)
		if (formats[i].write && g_str_has_suffix(config->output, formats[i].suffix))
			return &formats[i];
	return NULL;
}

/* A file in `folder`, named after the input. */
static char *default_path(struct model *model, const char *folder, const struct format *format)
{
	g_autofree char *input = g_path_get_basename(model->input);
	g_autofree char *name = g_strconcat(input, format->suffix, NULL);

	return g_build_filename(folder, name, NULL);
}

/* Only lines of text are worth a terminal, so there the others go to a file. */
static char *output_path(const struct export_config *config, const struct format *format,
			 struct model *model)
{
	const bool readable = format->write == export_folded || format->write == export_csv;

	if (!config->output)
		return isatty(STDOUT_FILENO) && !readable ? default_path(model, ".", format)
							  : g_strdup("-");
	if (g_file_test(config->output, G_FILE_TEST_IS_DIR) ||
	    g_str_has_suffix(config->output, "/"))
		return default_path(model, config->output, format);
	return g_strdup(config->output);
}

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return lstat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* A whole session's files go into it, unless told otherwise. */
static int write_directory(const struct export_config *config, struct model *model,
			   struct error *err)
{
	const char *directory = config->output ? config->output : model->input;
	g_autofree char *narrowed = model_text(model->db, "narrowed");

	if (!config->output && (narrowed || !model_is_session(directory)))
		return fail(err, -EINVAL, "these files are not a whole session's; give -o DIR");
	if (!config->output)
		return export_session_files(model, err);
	if (g_mkdir_with_parents(directory, 0700) != 0)
		return fail(err, -errno, "cannot make %s: %s; choose another place", directory,
			    strerror(errno));
	return export_text_files(model, directory, err);
}

static int write_export(const struct export_config *config, const struct format *format,
			struct error *err)
{
	struct export_request request = { .weight = (enum stack_weight)MAX(config->weight, 0) };
	struct output_target target = { .dir_fd = AT_FDCWD };
	g_autoptr(Model) model = NULL;
	g_autofree char *path = NULL;
	int rc = input_open(&config->input, &model, err);

	if (rc < 0)
		return rc;
	input_warn_of_losses(model->db);
	if (!format->write)
		return write_directory(config, model, err);
	request.model = model;
	target.path = path = output_path(config, format, model);
	if (config->output && g_str_has_suffix(config->output, "/"))
		g_mkdir_with_parents(config->output, 0700);
	if (is_same_file(path, model->input))
		return fail(err, -EEXIST, "%s is the input; give -o another path", path);
	if (format->weighed && !sql_int(model->db, "SELECT 1 FROM stack_time", 0))
		log_warning(
			"the input has no stacks, so this export is empty; try --format perfetto");
	rc = export_to(&target, format->write, &request, err);
	if (rc == 0 && !output_is_stream(path) && g_strcmp0(path, config->output) != 0)
		puts(path);
	return rc;
}

static int run_export(const struct command *self, char **args)
{
	struct export_config config = { .format = -1, .weight = -1 };
	const struct format *format;
	struct error err;
	int status;

	if (!command_parse(self, args, &config, &status)) {
		if (status == EXIT_DONE)
			print_formats(stdout);
		return status;
	}
	format = chosen_format(&config);
	if (!format) {
		g_autofree char *names = g_strjoinv(", ", (char **)format_names);

		return command_misused(self, "no format given; add --format with one of %s", names);
	}
	if (config.weight >= 0 && !format->weighed)
		return command_misused(self,
				       "%s takes no --weight; leave it out, or use flamegraph, "
				       "folded or pprof",
				       format->name);
	if (!input_take(self, args, &config.input, &status))
		return status;
	return write_export(&config, format, &err) < 0 ? command_failed(self, &err) : EXIT_DONE;
}

const struct command export_command = {
	.name = "export",
	.summary = "Write a recording as a page, or for another viewer",
	.usage = "[INPUT] --format FORMAT [-o PATH] [options]",
	.examples = "unspool export --format html -o report.html\n"
		    "unspool export --format perfetto -o run.pftrace --from 2 --to 5\n"
		    "unspool export --format flamegraph --weight cpu -o cpu.svg\n"
		    "unspool export --format folded --weight wait --thread 'worker*'",
	.make_groups = make_groups,
	.run = run_export,
};
