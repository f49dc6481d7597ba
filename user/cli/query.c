#include "analyze/user_query.h"
#include "cli/input.h"
#include "output/document.h"
#include "output/progress.h"

struct query_config {
	struct input_config input;
	int format;
};

static const struct option_spec query_options[] = {
	{ .name = "format",
	  .value = "text|csv|json",
	  .parse = parse_choice,
	  .field = offsetof(struct query_config, format),
	  .choices = table_format_names,
	  .help = "JSON is an array with an object for each row" },
	{ 0 },
};

static const struct option_group query_groups[] = {
	{ "Options", query_options, 0 },
	{ "Options", input_options, offsetof(struct query_config, input) },
	{ "Narrowing", narrowing_options, offsetof(struct query_config, input) },
	{ 0 },
};

static int write_result(const struct query_config *config, const char *sql, struct error *err)
{
	g_autoptr(Model) model = NULL;
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = input_open(&config->input, &model, err);

	if (rc < 0)
		return rc;
	input_warn_of_losses(model->db);
	rc = user_query_prepare(model->db, sql, &rows, err);
	if (rc < 0)
		return rc;
	progress_show("Running the query");
	return document_write_rows(rows, (enum table_format)config->format, stdout, err);
}

static int run_query(const struct command *self, char **args)
{
	struct query_config config = { 0 };
	struct error err;
	const char *sql;
	int status;

	if (!command_parse(self, args, &config, &status))
		return status;
	if (!args[0] || (!args[1] && g_file_test(args[0], G_FILE_TEST_EXISTS)))
		return command_misused(self, "no SQL given; write one SELECT statement, in quotes");
	sql = g_steal_pointer(&args[g_strv_length(args) - 1]);
	if (!input_take(self, args, &config.input, &status))
		return status;
	return write_result(&config, sql, &err) < 0 ? command_failed(self, &err) : EXIT_DONE;
}

const struct command query_command = {
	.name = "query",
	.summary = "Run an SQL query on a recording",
	.usage = "[INPUT] SQL [options]",
	.examples = "unspool query 'SELECT name, running_ns, waiting_ns FROM threads'\n"
		    "unspool query \"SELECT name FROM sqlite_schema WHERE type = 'view'\"\n"
		    "unspool query trace.json 'SELECT * FROM marks' --format csv",
	.groups = query_groups,
	.run = run_query,
};
