#include "cli/msprof_offline.h"

#include <string.h>

#include "base/log.h"
#include "export/session_exports.h"
#include "output/document.h"

enum {
	TYPE_TEXT,
	TYPE_DB
};

struct offline_config {
	bool export, parse, query, analyze;
	const char *output;
	int type;
	int summary_format;
	const char *ignored;
};

#define FIELD(name) offsetof(struct offline_config, name)
#define ACTION(action, text)                                                                   \
	{                                                                                      \
		.name = #action, .value = "on", .parse = parse_on_off, .field = FIELD(action), \
		.help = (text)                                                                 \
	}
#define IGNORED(option)                                                                          \
	{                                                                                        \
		.name = (option), .value = "VALUE", .parse = parse_text, .field = FIELD(ignored) \
	}

static const struct option_spec offline_options[] = {
	ACTION(export, "Write what --type names into each session"),
	ACTION(parse, "Make each session's database, and list the sessions"),
	ACTION(query, "List the sessions"),
	ACTION(analyze, "As --parse; there is no communication of devices to analyse"),
	{ .name = "output",
	  .alias = "-o",
	  .value = "DIR",
	  .parse = parse_text,
	  .field = FIELD(output),
	  .help = "A session, or the directory that holds sessions" },
	{ .name = "type",
	  .value = "TYPE",
	  .parse = parse_choice,
	  .field = FIELD(type),
	  .choices = (const char *const[]){ "text", "db", NULL },
	  .help = "Export everything (default), or the database alone" },
	{ .name = "summary-format",
	  .value = "FORMAT",
	  .parse = parse_choice,
	  .field = FIELD(summary_format),
	  .choices = (const char *const[]){ "csv", NULL } },
	IGNORED("clear"),
	IGNORED("iteration-id"),
	IGNORED("model-id"),
	IGNORED("python-path"),
	IGNORED("reports"),
	IGNORED("rule"),
	{ 0 },
};

static bool turns_action_on(char *const *args)
{
	for (const struct option_spec *spec = offline_options; spec->parse == parse_on_off;
	     spec++) {
		g_autofree char *joined = g_strconcat("--", spec->name, "=on", NULL);

		if (g_str_equal(args[0], joined) ||
		    (g_str_equal(args[0] + 2, spec->name) && g_strcmp0(args[1], "on") == 0))
			return true;
	}
	return false;
}

/* An app's own arguments must not count, so the search ends at the first word that may be one. */
bool is_msprof_offline(char *const *args)
{
	for (; *args && **args == '-' && !g_str_equal(*args, "--"); args++) {
		if (g_str_has_prefix(*args, "--") && turns_action_on(args))
			return true;
		if (args[1] &&
		    g_strv_contains((const char *[]){ "--output", "-o", "--type", NULL }, *args))
			args++;
	}
	return false;
}

static int by_path(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* With none in it, the place itself, so that opening it says what is wrong. */
static GPtrArray *sessions_at(const char *place)
{
	g_autoptr(GDir) listing = model_is_session(place) ? NULL : g_dir_open(place, 0, NULL);
	GPtrArray *sessions = g_ptr_array_new_with_free_func(g_free);
	const char *name;

	while (listing && (name = g_dir_read_name(listing))) {
		g_autofree char *path = g_build_filename(place, name, NULL);

		if (model_is_session(path) ||
		    (g_str_has_prefix(name, "unspool-") && g_file_test(path, G_FILE_TEST_IS_DIR)))
			g_ptr_array_add(sessions, g_steal_pointer(&path));
	}
	if (!sessions->len)
		g_ptr_array_add(sessions, g_strdup(place));
	g_ptr_array_sort(sessions, by_path);
	return sessions;
}

static int add_to_list(sqlite3 *list, struct model *model, struct error *err)
{
	g_autofree char *name = g_path_get_basename(model->input);
	g_autofree char *command = model_text(model->db, "command");

	return sql_run_format(list, err,
			      "INSERT INTO listed VALUES (%Q, 'host', %Q, "
			      "datetime(%lld / 1000000000, 'unixepoch', 'localtime'), %lld)",
			      command, name, (long long)model_int(model->db, "start_ns", 0),
			      (long long)model_int(model->db, "rank", -1));
}

static int treat(const struct offline_config *config, const char *session, sqlite3 *list,
		 struct error *err)
{
	g_autoptr(Model) model = NULL;
	int rc = model_open(session, &model, err);

	if (rc == 0 && config->export && config->type == TYPE_TEXT)
		rc = export_session_files(model, err);
	else if (rc == 0 && (config->export || config->parse || config->analyze))
		rc = export_session_database(model, err);
	if (rc == 0 && config->export)
		log_result("Generated data files path: %s", model->input);
	if (rc == 0 && (config->parse || config->query || config->analyze))
		rc = add_to_list(list, model, err);
	return rc;
}

/* One bad session does not keep the others from their turn. */
static int treat_all(const struct command *self, const struct offline_config *config)
{
	g_autoptr(GPtrArray) sessions = sessions_at(config->output);
	g_autoptr(sqlite3) list = NULL;
	g_autoptr(sqlite3_stmt) rows = NULL;
	int status = EXIT_DONE;
	struct error err;

	sqlite3_open(":memory:", &list);
	if (sql_run(list,
		    "CREATE TABLE listed (\"Job Info\", \"Device ID\", \"Dir Name\", \"Collection Time\", \"Rank ID\")",
		    &err) < 0)
		return command_failed(self, &err);
	for (guint i = 0; i < sessions->len; i++)
		if (treat(config, sessions->pdata[i], list, &err) < 0)
			status = command_failed(self, &err);
	if (sql_prepare(list, "SELECT * FROM listed", &rows, &err) < 0 ||
	    document_write_rows(rows, TABLE_TEXT, stdout, &err) < 0)
		return command_failed(self, &err);
	return status;
}

static int run_offline(const struct command *self, char **args)
{
	struct offline_config config = { 0 };
	int status;

	if (!command_parse(self, args, &config, &status))
		return status;
	if (args[0])
		return command_misused(
			self,
			"'%s' cannot be recorded in the same command; run it first, without --export, --parse, --query and --analyze",
			args[0]);
	if (!config.output || !g_file_test(config.output, G_FILE_TEST_IS_DIR))
		return command_misused(
			self,
			"--output names no directory; give a session, or the directory that holds sessions");
	if (config.ignored || config.analyze)
		log_note("options for Ascend devices do nothing here; each session is taken whole");
	return treat_all(self, &config);
}

const struct command msprof_offline_command = {
	.name = "--export=on",
	.summary = "Export or list sessions that were recorded earlier, as msprof does",
	.usage = "--output=DIR [--type=text|db]",
	.groups = (const struct option_group[]){ { "Options", offline_options, 0 }, { 0 } },
	.run = run_offline,
};
