#include "cli/input.h"

#include "base/log.h"
#include "cli/symbol_path.h"
#include "model/import/trace.h"
#include "model/runtimes/runtimes.h"
#include "output/progress.h"

#define FIELD(name) offsetof(struct input_config, name)

int parse_runtimes(const struct option_spec *spec G_GNUC_UNUSED, const char *text,
		   void *field G_GNUC_UNUSED, struct error *err)
{
	return runtimes_add_directory(text, err);
}

const struct option_spec input_options[] = {
	{ .name = "input",
	  .alias = "-i",
	  .value = "INPUT",
	  .parse = parse_text,
	  .field = FIELD(path),
	  .help = "A session directory, its database, or a Chrome trace file. Default: the newest session in the current directory" },
	{ .name = "symbol-path",
	  .value = "DIRS",
	  .parse = parse_text,
	  .field = FIELD(symbol_path),
	  .help = "Name frames again, with the debug files or unstripped binaries in these colon-separated directories" },
	RUNTIMES_OPTION,
	{ 0 },
};

const struct option_spec narrowing_options[] = {
	{ .name = "thread",
	  .value = "GLOB",
	  .parse = parse_text,
	  .field = FIELD(filter.thread),
	  .help = "Only the threads with this name or tid" },
	{ .name = "pid",
	  .value = "PID",
	  .parse = parse_count,
	  .field = FIELD(filter.pid),
	  .min = 1,
	  .max = INT64_MAX,
	  .help = "Only this process" },
	{ .name = "from",
	  .value = "TIME",
	  .parse = parse_seconds,
	  .field = FIELD(filter.from_ns),
	  .max = INT64_MAX,
	  .help = "Only from this many seconds after the start; a unit may follow, as in 250ms" },
	{ .name = "to",
	  .value = "TIME",
	  .parse = parse_seconds,
	  .field = FIELD(filter.to_ns),
	  .min = 1,
	  .max = INT64_MAX,
	  .help = "Only up to this time" },
	{ .name = "range",
	  .value = "MARK",
	  .parse = parse_text,
	  .field = FIELD(filter.range),
	  .help = "Only while a range of marks with this name is open" },
	{ .name = "with",
	  .value = "FILE",
	  .parse = parse_text,
	  .field = FIELD(trace),
	  .help = "Lay a Chrome trace of the same run over the session; its events become marks" },
	{ 0 },
};

bool input_take(const struct command *command, char **operands, struct input_config *input,
		int *status)
{
	if (*operands && !input->path)
		input->path = *operands++;
	if (*operands)
		*status = command_misused(command, "unexpected '%s' besides the input '%s'",
					  *operands, input->path);
	else if (input->filter.to_ns && input->filter.to_ns <= input->filter.from_ns)
		*status = command_misused(command, "--to is not after --from; give a later time");
	else
		return true;
	return false;
}

int input_open(const struct input_config *input, struct model **model, struct error *err)
{
	int rc;

	progress_show("Reading %s", input->path ? input->path : "the newest session");
	if (input->symbol_path)
		rc = model_open_revised(input->path, symbols_revise, input->symbol_path, model,
					err);
	else
		rc = model_open(input->path, model, err);
	if (rc == 0 && input->trace)
		rc = trace_overlay(model, input->trace, err);
	if (rc == 0)
		rc = model_narrow(*model, &input->filter, err);
	progress_end();
	if (rc < 0)
		g_clear_pointer(model, model_close);
	return rc;
}

void input_warn_of_losses(sqlite3 *db)
{
	g_autofree char *losses =
		sql_text(db, "SELECT group_concat(what || ': ' || count, ', ') FROM losses"
			     " WHERE what NOT IN ('cut_short', 'damaged_chunks', 'aged_out')");

	if (losses)
		log_warning("the recording is incomplete (%s); 'unspool report' has the details",
			    losses);
}
