#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/input.h"
#include "export/export.h"
#include "export/session_exports.h"

struct export_config {
	struct input_config input;
	int format, weight; /* -1 if not given */
	const char *output;
};

#define FIELD(name) offsetof(struct export_config, name)

static struct option_spec export_options[] = {
	{ .name = "format",
	  .value = "FORMAT",
	  .parse = parse_choice,
	  .field = FIELD(format),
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
	GPtrArray *names = g_ptr_array_new();

	for (const struct export_format *format = export_formats; format->name; format++)
		g_ptr_array_add(names, (char *)format->name);
	g_ptr_array_add(names, NULL);
	export_options[0].choices = (const char *const *)g_ptr_array_free(names, FALSE);
	return groups;
}

static void print_formats(FILE *out)
{
	fputs("\nFormats:\n", out);
	for (const struct export_format *format = export_formats; format->name; format++)
		fprintf(out, "  %-11s %-9s %s\n", format->name, format->suffix,
			format->description);
}

static const struct export_format *chosen_format(const struct export_config *config)
{
	if (config->format >= 0)
		return &export_formats[config->format];
	for (const struct export_format *each = export_formats; config->output && each->name;
	     each++)
		if (each->write && g_str_has_suffix(config->output, each->suffix))
			return each;
	return NULL;
}

/* A file in `folder`, named after the input. */
static char *default_path(struct model *model, const char *folder,
			  const struct export_format *format)
{
	g_autofree char *input = g_path_get_basename(model->input);
	g_autofree char *name = g_strconcat(input, format->suffix, NULL);

	return g_build_filename(folder, name, NULL);
}

/* On a terminal, a format that is not lines of text goes to a file instead. */
static char *output_path(const struct export_config *config, const struct export_format *format,
			 struct model *model)
{
	if (!config->output)
		return isatty(STDOUT_FILENO) && !format->suits_terminal
			       ? default_path(model, ".", format)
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

static int write_export(const struct export_config *config, const struct export_format *format,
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
	if (format->takes_weight && !sql_int(model->db, "SELECT 1 FROM stack_time", 0))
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
	const struct export_format *format;
	struct error err;
	int status;

	if (!command_parse(self, args, &config, &status))
		return status;
	format = chosen_format(&config);
	if (!format) {
		g_autofree char *names = g_strjoinv(", ", (char **)export_options[0].choices);

		return command_misused(self, "no format given; add --format with one of %s", names);
	}
	if (config.weight >= 0 && !format->takes_weight)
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
	.print_details = print_formats,
	.run = run_export,
};
