/* --probe: the count and time of any function. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "record/sources/probes/call_totals.h"
#include "record/sources/probes/cost.h"
#include "record/sources/probes/debuggers.h"
#include "record/sources/probes/outline.h"
#include "record/sources/probes/patterns.h"
#include "record/sources/probes/traits.h"
#include "record/stacks/symbols/fde_index.h"

#define MAX_FUNCTIONS 8192
#define OPEN_CALLS 32768
#define CALL_SUMS 262144
/* Warn when the probes cost at least a fifth of a call's time. */
#define LARGE_PART 5

/* Names for one warning, which lists the first few. */
struct name_list {
	GString *text;
	unsigned int count;
};

struct calls {
	GPtrArray *options;
	GArray *patterns;
	struct recording *recording;
	struct uprobes *uprobes;
	struct call_totals *totals;
	GPtrArray *names; /* by a function's number; interned */
	guint modules_checked;
	bool forbids_return_probes; /* some module reads return addresses */
	int64_t cost_ns;
};

/* The functions of one module that are being probed. */
struct batch {
	struct calls *calls;
	struct probed_module *module;
	GArray *matches;
	GArray *bounds;
	bool is_go;
	struct name_list resolvers, unsteppable, hooks, untimed, excess;
};

static void list_name(struct name_list *list, const char *name)
{
	if (!list->text)
		list->text = g_string_new(name);
	else if (list->count < 3)
		g_string_append_printf(list->text, ", %s", name);
	list->count++;
}

/* Returns NULL for an empty list, else text for the caller to free. */
static char *finish_list(struct name_list *list)
{
	if (list->count > 3)
		g_string_append_printf(list->text, " and %u more", list->count - 3);
	return list->text ? g_string_free(list->text, FALSE) : NULL;
}

static void warn_of(struct batch *batch, struct name_list *list, const char *what, const char *why)
{
	g_autofree char *names = finish_list(list);

	if (names)
		log_warning("%s %s in %s: %s", what, names, batch->module->path, why);
}

/* An old version of a symbol often adapts its arguments and calls the new one. */
static bool forwards_to_other_version(const struct batch *batch, const struct match *match,
				      const struct outline *outline)
{
	for (guint i = 0; i < batch->matches->len; i++) {
		const struct match *other = &g_array_index(batch->matches, struct match, i);

		if (other != match && other->symbol == match->symbol &&
		    (other->is_chosen_at_run_time ||
		     addresses_have(outline->callees, other->range.start)))
			return true;
	}
	return false;
}

/* An unbound probe also hits untraced processes, which may use a library in any way. */
static bool allows_return_probe(const struct batch *batch, const struct match *match)
{
	return !batch->calls->forbids_return_probes &&
	       !function_reads_return_address(match->name) && kernel_has_safe_return_probes() &&
	       (!batch->module->is_unbound || elf_file_segment(batch->module->file, PT_INTERP));
}

/* Returns the flags for the probe on its entry. */
static uint64_t probe_ends(struct batch *batch, const struct match *match,
			   const struct outline *outline, struct probe probe)
{
	struct uprobes *uprobes = batch->calls->uprobes;

	if (addresses_have(outline->exits, match->range.start))
		return CALL_IS_EMPTY;
	if (outline->has_other_exits && allows_return_probe(batch, match) &&
	    !outline->loops_to_entry) {
		probe.program = "on_call_return";
		probe.at_return = true;
		return uprobes_add(uprobes, batch->module, &probe) ? 0 : CALL_IS_UNTIMED;
	}
	if (!outline->exits->len) {
		list_name(&batch->untimed, match->name);
		return CALL_IS_UNTIMED;
	}
	probe.program = "on_call_exit";
	for (guint i = 0; i < outline->exits->len; i++) {
		probe.address = g_array_index(outline->exits, uint64_t, i);
		uprobes_add(uprobes, batch->module, &probe);
	}
	return outline->loops_to_entry && !outline->has_other_exits ? CALL_LOOPS_TO_ENTRY : 0;
}

/* A probe counts every function that has this code. */
static const char *label_of(const struct match *match)
{
	g_autofree char *label =
		match->same_code_as
			? g_strdup_printf("%s [same code as %s]", match->name, match->same_code_as)
			: NULL;

	return g_intern_string(label ?: match->name);
}

static void probe_function(struct batch *batch, const struct match *match,
			   const struct outline *outline)
{
	struct calls *calls = batch->calls;
	struct probe probe = { .program = "on_call",
			       .name = match->name,
			       .address = match->range.start,
			       .cookie = calls->names->len };

	g_ptr_array_add(calls->names, (gpointer)label_of(match));
	if (batch->is_go) {
		list_name(&batch->untimed, match->name);
		probe.address = outline_after_stack_check(batch->module->file, match->range);
		probe.cookie |= CALL_IS_UNTIMED;
	} else {
		probe.cookie |= probe_ends(batch, match, outline, probe);
	}
	uprobes_add(calls->uprobes, batch->module, &probe);
}

static void take_match(struct batch *batch, const struct match *match)
{
	struct outline outline;

	outline_trace(batch->module->file, batch->bounds, match->range, &outline);
	if (match->is_chosen_at_run_time)
		list_name(&batch->resolvers, match->name);
	else if (outline.has_unprobeable_entry)
		list_name(&batch->unsteppable, match->name);
	else if (debuggers_break_at(match->name))
		list_name(&batch->hooks, match->name);
	else if (batch->calls->names->len >= MAX_FUNCTIONS)
		list_name(&batch->excess, match->name);
	else if (!forwards_to_other_version(batch, match, &outline))
		probe_function(batch, match, &outline);
	outline_clear(&outline);
}

static void warn_of_batch(struct batch *batch)
{
	unsigned int skipped = batch->resolvers.count + batch->unsteppable.count +
			       batch->hooks.count + batch->excess.count;

	if (skipped)
		recording_count_loss(
			batch->calls->recording, "probes_refused", skipped,
			"these functions could not be probed, so their calls are missing");
	warn_of(batch, &batch->resolvers, "skipped",
		"the code is chosen at run time (IFUNC); with debug symbols, probe the "
		"implementations by their own names");
	warn_of(batch, &batch->unsteppable, "skipped",
		"the kernel cannot safely probe the first instruction; probe a caller");
	warn_of(batch, &batch->hooks, "skipped", "debuggers break there; probe a caller");
	warn_of(batch, &batch->excess, "skipped",
		"at most " G_STRINGIFY(MAX_FUNCTIONS) " functions are probed; narrow the pattern");
	warn_of(batch, &batch->untimed, "only calls are counted, not timed, for",
		batch->is_go
			? "Go moves its stacks"
			: "there is no return instruction, and a return probe could harm the app");
}

static bool is_return_probe(const struct probe *probe, const void *unused G_GNUC_UNUSED)
{
	return probe->at_return;
}

static void check_new_modules(struct calls *calls)
{
	const GPtrArray *modules = uprobes_modules(calls->uprobes);

	for (; !calls->forbids_return_probes && calls->modules_checked < modules->len;
	     calls->modules_checked++) {
		const struct probed_module *module = modules->pdata[calls->modules_checked];

		calls->forbids_return_probes = module_reads_return_addresses(module->file);
		if (calls->forbids_return_probes)
			uprobes_remove(calls->uprobes, is_return_probe, NULL);
	}
}

static void on_module(void *state, struct probed_module *module)
{
	struct calls *calls = state;
	g_autoptr(GArray) matches =
		patterns_match(calls->patterns, module, calls->recording->config->symbol_path);
	g_autoptr(GArray) bounds = matches->len ? fde_index_of_eh_frame(module->file) : NULL;
	struct batch batch = { .calls = calls,
			       .module = module,
			       .matches = matches,
			       .bounds = bounds,
			       .is_go = module_is_go(module->file) };

	check_new_modules(calls);
	for (guint i = 0; i < matches->len; i++)
		take_match(&batch, &g_array_index(matches, struct match, i));
	warn_of_batch(&batch);
}

static const struct uprobes_client client = { .on_module = on_module };

static int plan(void *state, struct source_plan *plan, struct error *err)
{
	struct calls *calls = state;

	if (!calls->options)
		return SOURCE_IDLE;
	if (!plan->attach)
		return fail(err, -EPERM, "--probe takes BPF, but %s", plan->why_no_bpf);
	calls->patterns = g_array_new(FALSE, TRUE, sizeof(struct pattern));
	g_array_set_clear_func(calls->patterns, pattern_clear);
	g_array_set_size(calls->patterns, calls->options->len);
	for (guint i = 0; i < calls->options->len; i++) {
		int rc = pattern_parse(calls->options->pdata[i],
				       &g_array_index(calls->patterns, struct pattern, i), err);

		if (rc) {
			g_array_unref(calls->patterns);
			return rc;
		}
	}
	plan_add_program(plan->attach, "on_call");
	plan_add_program(plan->attach, "on_call_exit");
	plan_add_program(plan->attach, "on_call_return");
	plan_size_map(plan->attach, "call_starts", OPEN_CALLS);
	plan_size_map(plan->attach, "call_sums", CALL_SUMS);
	holds_plan(plan->attach);
	return SOURCE_ACTIVE;
}

static const char *name_of(void *state, uint32_t function)
{
	const struct calls *calls = state;

	return function < calls->names->len ? calls->names->pdata[function] : NULL;
}

static void start(void *state, struct recording *recording)
{
	struct calls *calls = state;
	struct holds *holds = holds_new(
		recording, "late_probes",
		"a new process or library could run for a moment before its probes were in "
		"place, so its first calls may be missing; wrap that program itself, or name "
		"the file by its path in --probe");

	calls->recording = recording;
	calls->names = g_ptr_array_new();
	calls->uprobes = uprobes_new(recording, &client, calls, holds);
	calls->totals = call_totals_new(recording, "call_sums", name_of, calls);
	/* If any process may be traced, one of them may throw exceptions. */
	calls->forbids_return_probes =
		recording->config->mode != MODE_WRAP && !recording->config->pids;
	for (guint i = 0; i < calls->patterns->len; i++) {
		struct pattern *pattern = &g_array_index(calls->patterns, struct pattern, i);

		pattern->real_path = pattern->file ? realpath(pattern->file, NULL) : NULL;
		if (pattern->real_path)
			uprobes_expect(calls->uprobes, pattern->real_path);
	}
	calls->cost_ns = probe_cost_measure(recording, "on_call_exit");
	session_set(recording->writer, "probe_cost_ns", "%" PRId64, calls->cost_ns);
}

static void warn_of_cost(const struct calls *calls)
{
	struct name_list brief = { 0 };
	g_autofree char *names = NULL;

	for (guint i = 0; i < calls->names->len; i++) {
		struct call_sum sum = call_totals_of(calls->totals, i);

		if (sum.timed && sum.total_ns / sum.timed < (uint64_t)calls->cost_ns * LARGE_PART)
			list_name(&brief, calls->names->pdata[i]);
	}
	names = finish_list(&brief);
	if (names)
		log_warning(
			"the probes' own cost, up to %.1f us a call, is a large part of the time "
			"measured for %s; trust the count, and take the time from --view functions "
			"without --probe",
			(double)calls->cost_ns / 1000, names);
}

static void finish(void *state)
{
	struct calls *calls = state;
	struct recording *recording = calls->recording;

	if (call_totals_untimed(calls->totals) > 0)
		recording_count_loss(
			recording, "untimed_calls", call_totals_untimed(calls->totals),
			"these calls are counted but not timed: they were still running, "
			"were left by an exception or a jump, or could not safely be "
			"probed at their return");
	warn_of_cost(calls);
	for (guint i = 0; i < calls->patterns->len; i++) {
		const struct pattern *pattern = &g_array_index(calls->patterns, struct pattern, i);

		if (!pattern->has_match)
			pattern_explain_miss(pattern, uprobes_modules(calls->uprobes),
					     recording->config->symbol_path);
	}
}

static void clear(void *state)
{
	struct calls *calls = state;

	g_clear_pointer(&calls->names, g_ptr_array_unref);
	g_array_unref(calls->patterns);
}

static const struct option_spec options[] = {
	{ .name = "probe",
	  .value = "[FILE:]GLOB",
	  .parse = parse_text_list,
	  .field = offsetof(struct calls, options),
	  .help = "Count and time these functions; repeatable" },
	{ 0 },
};

const struct source calls_source = {
	.title = "Probed functions",
	.options = options,
	.state_size = sizeof(struct calls),
	.plan = plan,
	.start = start,
	.finish = finish,
	.clear = clear,
};
