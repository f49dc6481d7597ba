#include "cli/input.h"

#include <errno.h>

#include "analyze/cluster/inputs.h"
#include "base/log.h"
#include "cli/narrowing_values.h"
#include "cli/symbol_path.h"
#include "model/bounds.h"
#include "model/import/trace.h"
#include "model/runtimes/runtimes.h"
#include "output/progress.h"

#define FIELD(name) offsetof(struct input_config, name)

int parse_runtimes(const struct option_spec *spec G_GNUC_UNUSED, const char *text,
		   void *field G_GNUC_UNUSED, struct error *err)
{
	return runtimes_add_directory(text, err);
}

static int parse_trace(const struct option_spec *spec, const char *text, void *field,
		       struct error *err)
{
	const char **traces = field;
	size_t count = 0;

	while (traces[count])
		count++;
	if (count == MAX_TRACE_OPTIONS)
		return fail(err, -E2BIG, "more than %d traces are named; give their directory",
			    MAX_TRACE_OPTIONS);
	return parse_text(spec, text, &traces[count], err);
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

#define SPAN_OPTIONS                                                                                                                        \
	{                                                                                                                                   \
		.name = "from",                                                                                                             \
		.value = "TIME",                                                                                                            \
		.parse = parse_from,                                                                                                        \
		.field = FIELD(filter),                                                                                                     \
		.help = "Only from this time: after the start (2, 250ms), before the end (-10s), of day (03:12:00), or in ISO 8601"         \
	},                                                                                                                                  \
		{ .name = "to",                                                                                                             \
		  .value = "TIME",                                                                                                          \
		  .parse = parse_to,                                                                                                        \
		  .field = FIELD(filter),                                                                                                   \
		  .help = "Only up to this time" },                                                                                         \
		{ .name = "range",                                                                                                          \
		  .value = "MARK",                                                                                                          \
		  .parse = parse_text,                                                                                                      \
		  .field = FIELD(filter.range),                                                                                             \
		  .help = "Only while a range of marks with this name is open" },                                                           \
	{                                                                                                                                   \
		.name = "with", .value = "PATH", .parse = parse_trace, .field = FIELD(traces),                                              \
		.help = "Lay a Chrome trace of the same run, or a directory of them, over the session; its events become marks. Repeatable" \
	}

const struct option_spec narrowing_options[] = {
	{ .name = "thread",
	  .value = "GLOB",
	  .parse = parse_text,
	  .field = FIELD(filter.thread),
	  .help = "Only the threads with this name or tid" },
	{ .name = "pid",
	  .value = "PID[,PID]",
	  .parse = parse_pid_list,
	  .field = FIELD(filter.pids),
	  .help = "Only these processes" },
	{ .name = "process",
	  .value = "GLOB",
	  .parse = parse_text,
	  .field = FIELD(filter.process),
	  .help = "Only the processes with this name or command line, as in '*walwriter*'" },
	{ .name = "cgroup",
	  .value = "GLOB",
	  .parse = parse_text,
	  .field = FIELD(filter.cgroup),
	  .help = "Only the processes in or below this cgroup: a path, a systemd unit or a container's id" },
	SPAN_OPTIONS,
	{ 0 },
};

const struct option_spec span_options[] = { SPAN_OPTIONS, { 0 } };

bool input_take(const struct command *command, char **operands, struct input_config *input,
		int *status)
{
	if (*operands && !input->path)
		input->path = *operands++;
	if (*operands)
		*status = command_misused(command, "unexpected '%s' besides the input '%s'",
					  *operands, input->path);
	else if (bounds_are_reversed(&input->filter))
		*status = command_misused(command, "--to is not after --from; give a later time");
	else
		return true;
	return false;
}

int input_open(const struct input_config *input, struct model **model, struct error *err)
{
	const struct model_request request = {
		.revise = input->symbol_path ? symbols_revise : NULL,
		.context = input->symbol_path,
		.filter = &input->filter,
		.is_brief = input->is_for_summary && !input->traces[0] &&
			    !filter_narrows(&input->filter),
	};
	g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
	int rc = inputs_add_traces(traces, input->traces, err);

	if (rc < 0)
		return rc;
	progress_show("Reading %s", input->path ? input->path : "the newest session");
	rc = model_open_for(input->path, &request, model, err);
	if (rc == 0 && traces->len)
		rc = trace_overlay(model, traces, err);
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
