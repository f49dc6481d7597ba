/* mstx and NVTX as a part of `collect`. */
#include "record/core/source.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/inject/marks_arena.h"
#include "record/launch/injected_library.h"
#include "record/sources/arena/arena.h"
#include "record/sources/marks/probed.h"
#include "record/sources/marks/sink.h"
#include "short_waits.h"

enum marks_choice {
	MARKS_NOT_GIVEN,
	MARKS_ON,
	MARKS_OFF
};

struct marks {
	int choice;
	bool is_asked_for;
	const char *included, *excluded;
	int64_t buffer_mb;

	struct mark_sink sink;
	struct arena *arena;	     /* with an app */
	struct probed_marks *probed; /* for what is not the app */
	uint64_t read_until_ns;
	bool uses_probes, has_warned;
};

static int parse_msproftx(const struct option_spec *spec, const char *text, void *field,
			  struct error *err)
{
	bool is_on = false;
	int rc = parse_on_off(spec, text, &is_on, err);

	*(int *)field = is_on ? MARKS_ON : MARKS_OFF;
	return rc;
}

static const struct option_spec marks_options[] = {
	{ .name = "marks",
	  .parse = parse_flag,
	  .field = offsetof(struct marks, is_asked_for),
	  .help = "Record the app's mstx and NVTX calls" },
	{ .name = "msproftx",
	  .value = "on|off",
	  .parse = parse_msproftx,
	  .field = offsetof(struct marks, choice),
	  .choices = (const char *const[]){ "on", "off", NULL },
	  .help = "The same, as msprof writes it (default off)" },
	{ .name = "mstx-domain-include",
	  .value = "LIST",
	  .parse = parse_text,
	  .field = offsetof(struct marks, included),
	  .help = "Record only these domains; marks with none are in 'default'" },
	{ .name = "mstx-domain-exclude",
	  .value = "LIST",
	  .parse = parse_text,
	  .field = offsetof(struct marks, excluded),
	  .help = "Record all domains but these" },
	{ .name = "capture-range",
	  .value = "NAME",
	  .parse = parse_text,
	  .field = offsetof(struct marks, sink.capture.name),
	  .help = "Record only while a range of this name is open" },
	{ .name = "marks-buffer-size",
	  .value = "MB",
	  .parse = parse_count,
	  .min = ARENA_STEP_MB,
	  .max = MAX_CHUNKS / 64 * ARENA_STEP_MB,
	  .field = offsetof(struct marks, buffer_mb),
	  .help = "The most memory for marks that wait to be read (default 256)" },
	{ 0 },
};

static int choose(const struct marks *marks, bool saves_on_range, struct error *err)
{
	bool filters = marks->included || marks->excluded;
	bool is_needed = marks->is_asked_for || marks->sink.capture.name || saves_on_range;

	if (marks->included && marks->excluded)
		return fail(err, -EINVAL,
			    "--mstx-domain-include and --mstx-domain-exclude cannot go together; "
			    "give one of them");
	if (marks->choice != MARKS_OFF)
		return marks->choice == MARKS_ON || is_needed || filters ? SOURCE_ACTIVE
									 : SOURCE_IDLE;
	if (is_needed)
		return fail(err, -EINVAL, "%s needs marks, but --msproftx is off; leave that out",
			    marks->is_asked_for ? "--marks"
			    : saves_on_range	? "--save-on range"
						: "--capture-range");
	if (filters)
		log_warning("the domain filter does nothing with --msproftx=off");
	return SOURCE_IDLE;
}

static int plan_injection(struct marks *marks, struct source_plan *plan, struct error *err)
{
	GPtrArray *environment = plan->config->environment;
	g_autofree char *library = NULL;
	int rc = injected_library_find(MARKS_LIBRARY, plan->app_account, &library, err);

	if (!rc)
		rc = arena_create((size_t)marks->buffer_mb, ARENA_VARIABLE, plan->app_account,
				  &marks->arena, err);
	if (rc)
		return rc;
	g_ptr_array_add(environment, arena_variable(marks->arena));
	g_ptr_array_add(environment, g_strconcat("MSTX_INJECTION_PATH=", library, NULL));
	g_ptr_array_add(environment, g_strconcat("NVTX_INJECTION64_PATH=", library, NULL));
	return 0;
}

static int plan(void *state, struct source_plan *plan, struct error *err)
{
	const struct collect_config *config = plan->config;
	struct marks *marks = state;
	const char *listed = marks->included ? marks->included : marks->excluded;
	int rc = choose(marks, config->saves_on_range, err);

	if (rc != SOURCE_ACTIVE)
		return rc;
	if (config->mode == MODE_HOST)
		return fail(err, -EINVAL, "marks come from a program; give an app, -p PID or -a");
	if (!config->app && !plan->attach)
		return fail(err, -EPERM,
			    "marks of a running process take uprobes, and so BPF, but %s, or "
			    "start the app under unspool",
			    plan->why_no_bpf);
	rc = config->app ? plan_injection(marks, plan, err) : 0;
	if (rc)
		return rc;
	marks->uses_probes = config->mode != MODE_WRAP && plan->attach;
	if (marks->uses_probes)
		probed_marks_plan(plan->attach);
	plan->config->records_short_waits = true;
	if (plan->attach)
		plan->attach->settings.short_wait_gap_ns =
			SHORT_WAIT_GAP_NS * g_get_num_processors();
	marks->sink.excludes_listed = marks->excluded;
	marks->sink.listed_domains = listed ? g_strsplit(listed, ",", -1) : NULL;
	for (char **name = marks->sink.listed_domains; name && *name; name++)
		g_strstrip(*name);
	return SOURCE_ACTIVE;
}

static void start(void *state, struct recording *recording)
{
	struct marks *marks = state;

	sink_init(&marks->sink, recording);
	if (marks->sink.capture.name)
		session_set(recording->writer, "capture_range", "%s", marks->sink.capture.name);
	if (marks->arena) {
		const struct consumer consumer = sink_consumer(&marks->sink);

		arena_start(marks->arena, &consumer);
		injected_library_try(recording, MARKS_LIBRARY);
	}
	if (marks->uses_probes)
		marks->probed = probed_marks_new(&marks->sink);
}

static void ready(void *state)
{
	struct marks *marks = state;

	if (marks->arena)
		arena_open(marks->arena);
	marks->has_warned =
		marks->probed && !probed_marks_has_probes(marks->probed) && !marks->arena;
	if (marks->has_warned)
		log_warning(
			"found no mstx call to probe: NVTX and Huawei's mstx header are inlined; "
			"start the app under unspool, or build it with unspool's mstx header");
}

/* The range may have opened since the last poll, so first read the app's calls up to end_ns. */
static bool captures(void *state, uint64_t start_ns, uint64_t end_ns)
{
	struct marks *marks = state;

	if (marks->sink.capture.name && marks->arena && end_ns > marks->read_until_ns) {
		arena_read(marks->arena, end_ns, SIZE_MAX);
		marks->read_until_ns = end_ns;
	}
	return capture_meets(&marks->sink.capture, start_ns, end_ns);
}

static int64_t poll_arena(void *state)
{
	struct marks *marks = state;

	return marks->arena ? arena_poll(marks->arena) : 0;
}

static void tick(void *state)
{
	struct marks *marks = state;
	struct recording *recording = marks->sink.recording;
	uint64_t now_ns = recording_now(recording);

	if (marks->arena) {
		arena_read(marks->arena, recording->closing_ns ?: now_ns, CALLS_PER_POLL);
		arena_tick(marks->arena);
	}
	capture_forget_before(&marks->sink.capture, now_ns - MIN(now_ns, NS_PER_S));
	mark_faults_write(&marks->sink.faults, recording);
}

static void finish(void *state)
{
	struct marks *marks = state;
	struct recording *recording = marks->sink.recording;

	if (marks->arena)
		arena_finish(marks->arena);
	mark_faults_write(&marks->sink.faults, recording);
	if (marks->sink.capture.name && !marks->sink.capture.spans)
		recording_count_loss(
			recording, "capture_range", 1,
			"no range had that name, so the session has totals and waits but "
			"no samples or marks; check the name and the domain filter");
	if (!marks->sink.calls && !marks->has_warned)
		log_note("no mstx or NVTX call was seen%s",
			 marks->arena ? "; a program that is linked statically, or clears its "
					"environment, cannot load the library that records them"
				      : "");
}

static void clear(void *state)
{
	struct marks *marks = state;

	g_clear_pointer(&marks->arena, arena_free);
	sink_clear(&marks->sink);
}

const struct source marks_source = {
	.title = "Marks",
	.options = marks_options,
	.state_size = sizeof(struct marks),
	.plan = plan,
	.start = start,
	.ready = ready,
	.captures = captures,
	.poll = poll_arena,
	.tick = tick,
	.finish = finish,
	.clear = clear,
};
