#include "cli/analysis.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/input.h"

#define FIELD(name) offsetof(struct analysis_config, name)

int parse_no_effect(const struct option_spec *spec, G_GNUC_UNUSED const char *text,
		    G_GNUC_UNUSED void *field, G_GNUC_UNUSED struct error *err)
{
	log_note("--%s has no effect:%s", spec->name, strchr(spec->help, ';') + 1);
	return 0;
}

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
	{ .name = "agent",
	  .parse = parse_flag,
	  .field = FIELD(agent),
	  .help = "Print only one JSON object, with the status, the results and the files" },
	{ .name = "debug",
	  .parse = parse_no_effect,
	  .help = "Accepted; every warning and error is always printed" },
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

/* msprof-analyze's form. It leaves `message` open. */
static void begin_reply(struct json *json, bool succeeded)
{
	json_object(json, NULL);
	json_string(json, "status", succeeded ? "success" : "error");
	json_int(json, "code", !succeeded);
	json_string(json, "suggestion", "");
	json_object(json, "message");
}

static void end_reply(struct json *json)
{
	json_end(json);
	json_end(json);
	json_finish(json);
}

int analysis_failed(const struct command *command, const struct analysis_config *config,
		    const struct error *err)
{
	struct json json = { .out = stdout, .readable = true };

	if (config->agent) {
		begin_reply(&json, false);
		json_string(&json, "err", err->message);
		end_reply(&json);
	}
	return command_failed(command, err);
}

int analysis_print(const struct analysis_config *config, const struct document *document,
		   const char *files, const char *directory, struct error *err)
{
	struct json json = { .out = stdout, .readable = true };
	g_autofree char *printable = text_printable(directory);
	g_autofree char *database = g_build_filename(directory, "cluster_analysis.db", NULL);
	int64_t rc;

	if (config->is_silent)
		return 0;
	if (!config->agent) {
		rc = document_write(document, TABLE_TEXT, stdout, err);
		if (rc >= 0)
			printf("\nWrote %s in %s\n", files, printable);
		return (int)MIN(rc, 0);
	}
	begin_reply(&json, true);
	json_string(&json, "output_path", directory);
	json_string(&json, "files", files);
	if (strstr(files, "cluster_analysis.db"))
		json_string(&json, "db_path", database);
	rc = document_add_to_json(document, TABLE_JSON, &json, err);
	end_reply(&json);
	return (int)MIN(rc, 0);
}

int analysis_write(const struct analysis_config *config, const struct document *document,
		   const char *directory, const char *name, struct error *err)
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
	return rc < 0 ? (int)rc : analysis_print(config, document, files, directory, err);
}
