/* --kupl: the tasks of the KUPL runtime, through uprobes on its ordinary build. */
#include "record/sources/kupl/source.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/procfs.h"
#include "record/launch/startup.h"
#include "record/sources/kupl/library.h"
#include "record/sources/kupl/messages.h"
#include "record/sources/marks/record.h"
#include "record/sources/probes/call_totals.h"
#include "record/sources/probes/cost.h"
#include "record/sources/probes/pause.h"

#define LEVEL_VARIABLE "KUPL_PROF_LEVEL"
#define MAX_PLACES 16384
#define MAX_PENDING_TASKS 131072
#define MAX_NAMES 4096
#define MAX_SUMS 262144

enum level {
	LEVEL_NOT_GIVEN,
	LEVEL_OFF,
	LEVEL_STATISTIC,
	LEVEL_TRACE
};

static const char *const levels[] = { "off", "statistic", "trace", NULL };

struct kupl {
	int level;
	struct recording *recording;
	struct uprobes *uprobes;
	struct holds *holds;
	GHashTable *libraries;	 /* of struct probed_module, to its enum kupl_probe_status */
	GHashTable *task_names;	 /* by number, each after KUPL_TASK_PREFIX */
	GHashTable *directories; /* for the ptrace files, by the process's id */
	struct pause polling;
};

static void on_module(void *state, struct probed_module *module)
{
	struct kupl *kupl = state;
	enum kupl_probe_status status =
		kupl_probe_library(kupl->uprobes, module, kupl->recording->config->symbol_path,
				   !kupl->polling.until_ns);

	if (status != KUPL_IGNORED)
		g_hash_table_insert(kupl->libraries, module, GINT_TO_POINTER(status));
	if (status == KUPL_PROBED)
		session_set(kupl->recording->writer, "kupl_stripped", "1");
}

static const struct uprobes_client client = { .on_module = on_module };

static enum level level_of_environment(const struct collect_config *config)
{
	const char *value = startup_variable(config->environment, LEVEL_VARIABLE);

	if (g_strcmp0(value, "statistic") == 0)
		return LEVEL_STATISTIC;
	return g_strcmp0(value, "trace") == 0 ? LEVEL_TRACE : LEVEL_OFF;
}

static int plan(void *state, struct source_plan *plan, struct error *err)
{
	struct kupl *kupl = state;
	bool is_asked_for = kupl->level != LEVEL_NOT_GIVEN;

	if (!is_asked_for && plan->config->mode != MODE_HOST)
		kupl->level = level_of_environment(plan->config);
	if (kupl->level <= LEVEL_OFF)
		return SOURCE_IDLE;
	if (!plan->attach && is_asked_for)
		return fail(err, -EPERM, "--kupl takes BPF, but %s", plan->why_no_bpf);
	if (!plan->attach) {
		log_warning(LEVEL_VARIABLE " is ignored, as KUPL's tasks take BPF, but %s",
			    plan->why_no_bpf);
		return SOURCE_IDLE;
	}
	plan_add_program(plan->attach, KUPL_PROGRAM);
	plan_size_map(plan->attach, "kupl_places", MAX_PLACES);
	plan_size_map(plan->attach, "kupl_tasks", MAX_PENDING_TASKS);
	plan_size_map(plan->attach, "kupl_names", MAX_NAMES);
	plan_size_map(plan->attach, "kupl_sums", MAX_SUMS);
	holds_plan(plan->attach);
	return SOURCE_ACTIVE;
}

static const char *name_of(void *state, uint32_t number)
{
	const struct kupl *kupl = state;

	return number < KUPL_MESSAGES
		       ? kupl_message_names[number]
		       : g_hash_table_lookup(kupl->task_names, GUINT_TO_POINTER(number));
}

static void reset_switches(const struct kupl *kupl)
{
	const struct kupl_switches switches = { .sends_spans = kupl->level == LEVEL_TRACE };

	keeper_map_update(kupl->recording->keeper, "kupl_switches", &(uint32_t){ 0 }, &switches);
}

static void start(void *state, struct recording *recording)
{
	struct kupl *kupl = state;

	kupl->recording = recording;
	kupl->holds = holds_new(
		recording, "kupl_late_probes",
		"a new process could use KUPL for a moment before its probes were in place, "
		"so its first tasks may be missing; wrap that program itself");
	kupl->uprobes = uprobes_new(recording, &client, kupl, kupl->holds);
	call_totals_new(recording, "kupl_sums", name_of, kupl);
	kupl->libraries = g_hash_table_new(NULL, NULL);
	kupl->task_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	kupl->directories = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	reset_switches(kupl);
	session_set(recording->writer, "probe_cost_ns", "%" PRId64,
		    probe_cost_measure(recording, KUPL_PROGRAM));
}

static void note_directory(struct kupl *kupl, const struct process *process)
{
	gpointer id = GSIZE_TO_POINTER(process->id);
	const char *path;
	g_autofree char *working = NULL;

	if (kupl->level != LEVEL_TRACE || g_hash_table_contains(kupl->directories, id))
		return;
	path = startup_variable(kupl->recording->config->environment, "KUPL_PTRACE_PATH");
	working = procfs_read_fd(keeper_open_proc(kupl->recording->keeper, process->pid, "cwd"),
				 PATH_MAX, NULL);
	g_hash_table_insert(kupl->directories, id,
			    g_canonicalize_filename(path && *path ? path : "ptrace",
						    working && *working == '/' ? working : NULL));
}

/* A user's function counts as a task only if it returns into KUPL. */
static enum kupl_probe_status probe_place(struct kupl *kupl, struct process *process,
					  const struct kupl_place *place)
{
	struct probe probe = { .program = KUPL_PROGRAM,
			       .name = "a KUPL task or call",
			       .address = place->address,
			       .cookie = place->cookie };
	struct probed_module *module = uprobes_locate(kupl->uprobes, process, &probe.address);
	enum kupl_probe_status status = KUPL_PROBED;

	if (place->cookie == KUPL_COOKIE(KUPL_AFTER_USER_FUNCTION, 0))
		status = GPOINTER_TO_INT(g_hash_table_lookup(kupl->libraries, module));
	if (!module && status)
		recording_count_loss(kupl->recording, "kupl_unprobed_code", 1,
				     "this code is in no file, so its tasks or calls are missing");
	return module && status && uprobes_add(kupl->uprobes, module, &probe) ? status
									      : KUPL_IGNORED;
}

static void on_place(struct kupl *kupl, const struct thread *thread,
		     const struct kupl_place_event *event)
{
	if (thread) {
		const uint8_t status = probe_place(kupl, thread->process, &event->place);

		note_directory(kupl, thread->process);
		keeper_map_update(kupl->recording->keeper, "kupl_places", &event->place, &status);
	}
	holds_release(kupl->holds, &event->header);
}

static void on_name(struct kupl *kupl, const struct thread *thread,
		    const struct kupl_name_event *event)
{
	char text[KUPL_NAME_BYTES];

	g_strlcpy(text, event->text, sizeof(text));
	if (event->address &&
	    (!thread ||
	     keeper_read_text(kupl->recording->keeper, thread->process->pid, event->address, text,
			      sizeof(text), &(bool){ false }) <= 0))
		g_strlcpy(text, "(unread)", sizeof(text));
	g_hash_table_insert(kupl->task_names, GUINT_TO_POINTER(event->number),
			    g_strconcat(KUPL_TASK_PREFIX, text, NULL));
}

static void on_span(struct kupl *kupl, const struct thread *thread,
		    const struct kupl_span_event *event)
{
	const char *task = event->name ? name_of(kupl, event->name) : NULL;
	const struct mark_record record = {
		.thread_id = thread->id,
		.end_thread_id = thread->id,
		.start_ns = recording_time(kupl->recording, event->start_ns),
		.end_ns = recording_time(kupl->recording, event->end_ns),
		.range_id = RECORD_NULL,
		.source = "kupl",
		.kind = "range",
		.domain = "kupl",
		.category = name_of(kupl, event->message),
		.name = task ? task + strlen(KUPL_TASK_PREFIX) : name_of(kupl, event->message),
	};

	note_directory(kupl, thread->process);
	session_write(kupl->recording->writer, &mark_record_type, &record);
}

static bool on_event(void *state, const struct event_header *event, size_t size G_GNUC_UNUSED)
{
	struct kupl *kupl = state;
	const struct thread *thread = thread_by_id(&kupl->recording->threads, event->thread);

	switch (event->type == EVENT_PROBE ? event->subtype : 0) {
	case PROBE_KUPL_PLACE:
		on_place(kupl, thread, (const void *)event);
		return true;
	case PROBE_KUPL_NAME:
		on_name(kupl, thread, (const void *)event);
		return true;
	case PROBE_KUPL_SPAN:
		if (thread && thread_was_recorded_at(thread, event->time_ns))
			on_span(kupl, thread, (const void *)event);
		return true;
	case PROBE_KUPL_SPINNING:
		if (pause_begin(&kupl->polling, event->time_ns)) {
			kupl_remove_polling_probes(kupl->uprobes);
			session_set(kupl->recording->writer, "kupl_polling_paused", "1");
		}
		return true;
	default:
		return false;
	}
}

static void tick(void *state)
{
	struct kupl *kupl = state;
	struct recording *recording = kupl->recording;
	GHashTableIter libraries;
	gpointer module;

	if (recording->closing_ns || !pause_ends(&kupl->polling, recording_now(recording)))
		return;
	g_hash_table_iter_init(&libraries, kupl->libraries);
	while (g_hash_table_iter_next(&libraries, &module, NULL))
		kupl_probe_library(kupl->uprobes, module, recording->config->symbol_path, true);
	reset_switches(kupl);
}

static void finish(void *state)
{
	struct kupl *kupl = state;

	if (!g_hash_table_size(kupl->libraries))
		log_warning("no traced process loaded KUPL, so there are no tasks to show");
}

GHashTable *kupl_trace_directories(const struct recording *recording)
{
	const struct kupl *kupl = sources_state(recording, &kupl_source);

	return kupl ? kupl->directories : NULL;
}

static void clear(void *state)
{
	struct kupl *kupl = state;

	g_clear_pointer(&kupl->libraries, g_hash_table_unref);
	g_clear_pointer(&kupl->task_names, g_hash_table_unref);
	g_clear_pointer(&kupl->directories, g_hash_table_unref);
}

static int parse_level(const struct option_spec *spec, const char *text, void *field,
		       struct error *err)
{
	int rc = parse_choice(spec, text, field, err);

	*(int *)field += LEVEL_OFF;
	return rc;
}

static const struct option_spec options[] = {
	{ .name = "kupl",
	  .value = "LEVEL",
	  .parse = parse_level,
	  .choices = levels,
	  .field = offsetof(struct kupl, level),
	  .help = "Total KUPL's tasks, or trace each too; the default is " LEVEL_VARIABLE },
	{ 0 },
};

const struct source kupl_source = {
	.title = "KUPL",
	.options = options,
	.state_size = sizeof(struct kupl),
	.plan = plan,
	.start = start,
	.on_event = on_event,
	.tick = tick,
	.finish = finish,
	.clear = clear,
};
