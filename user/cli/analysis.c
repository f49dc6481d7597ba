#include "cli/analysis.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/input.h"

#define FIELD(name) offsetof(struct analysis_config, name)

const struct option_spec analysis_options[] = {
	{ .name = "profiling_path",
	  .alias = "-d -i --input",
	  .value = "INPUT",
	  .parse = parse_text,
	  .field = FIELD(input),
	  .help = "What to analyse: sessions, their databases, or Chrome traces" },
	{ .name = "output_path",
	  .alias = "-o --output",
	  .value = "DIR",
	  .parse = parse_text,
	  .field = FIELD(output),
	  .help = "Where to write the files; made if missing" },
	RUNTIMES_OPTION,
	{ .name = "force",
	  .parse = parse_flag,
	  .field = FIELD(force),
	  .help = "Accepted and not needed: no input is refused for its owner or size" },
	{ 0 },
};

bool analysis_take_input(const struct command *command, char **operands,
			 struct analysis_config *config, int *status)
{
	if (*operands && !config->input)
		config->input = *operands++;
	if (*operands)
		*status = command_misused(command, "unexpected '%s' besides the input '%s'",
					  *operands, config->input);
	return !*operands;
}

int analysis_make_output(const char *directory, struct error *err)
{
	if (g_mkdir_with_parents(directory, 0700) < 0 || access(directory, W_OK | X_OK) < 0)
		return fail(err, -errno, "cannot write to %s: %s; choose another directory with -o",
			    directory, g_strerror(errno));
	return 0;
}

void analysis_print_written(const char *files, const char *directory)
{
	g_autofree char *printable = text_printable(directory);

	printf("\nWrote %s in %s\n", files, printable);
}

int analysis_write(const struct document *document, const char *directory, const char *name,
		   struct error *err)
{
	static const char *const suffixes[] = {
		[TABLE_JSON] = "json", [TABLE_XLSX] = "xlsx", [TABLE_HTML] = "html"
	};
	g_autofree char *files = g_strdup_printf("%s.html, %s.xlsx and %s.json", name, name, name);
	int64_t rc = 0;

	for (enum table_format format = TABLE_JSON; rc >= 0 && format <= TABLE_HTML; format++) {
		g_autofree char *path =
			g_strdup_printf("%s/%s.%s", directory, name, suffixes[format]);

		rc = document_save(document, format, AT_FDCWD, path, err);
	}
	if (rc >= 0)
		rc = document_write(document, TABLE_TEXT, stdout, err);
	if (rc >= 0)
		analysis_print_written(files, directory);
	return (int)MIN(rc, 0);
}
