#include "record/sources/kupl/library.h"

#include "record/sources/kupl/messages.h"
#include "record/sources/probes/outline.h"
#include "record/sources/probes/patterns.h"
#include "record/stacks/symbols/fde_index.h"

static const struct inner_function {
	const char *name;
	enum kupl_step step;
	enum kupl_message message;
	bool has_exit_probes;
} inner_functions[] = {
	{ "kupl_task_invoke", KUPL_AT_TASK_INVOKE, KUPL_TASK_EXECUTE, true },
	{ "kupl_ult_invoke", KUPL_AT_ULT_INVOKE, KUPL_LOOP_EXECUTE, false },
	{ "kupl_sched_add_tb", KUPL_AT_CALL, KUPL_SCHED_ADD, false },
	{ "kupl_sched_execute_tb", KUPL_AT_POLL, KUPL_SCHED_GET, true },
	/* The function of each task that is submitted as a std::function. */
	{ "kupl::lambda_func", KUPL_AT_USER_FUNCTION, KUPL_TASK_EXECUTE, false },
};

static const struct match *find_match(const GArray *matches, const char *name)
{
	for (guint i = 0; i < matches->len; i++) {
		if (g_str_equal(g_array_index(matches, struct match, i).name, name))
			return &g_array_index(matches, struct match, i);
	}
	return NULL;
}

/* The exits come first, so that no call is seen to begin and not to end. */
static void probe_function(struct uprobes *uprobes, struct probed_module *module,
			   const struct match *match, const struct inner_function *function)
{
	struct probe probe = { .program = KUPL_PROGRAM,
			       .name = function->name,
			       .cookie = KUPL_COOKIE(KUPL_AT_EXIT, function->message) };

	if (function->has_exit_probes) {
		g_autoptr(GArray) bounds = fde_index_of_eh_frame(module->file);
		struct outline outline;

		outline_trace(module->file, bounds, match->range, &outline);
		for (guint i = 0; i < outline.exits->len; i++) {
			probe.address = g_array_index(outline.exits, uint64_t, i);
			uprobes_add(uprobes, module, &probe);
		}
		outline_clear(&outline);
	}
	probe.address = match->range.start;
	probe.cookie = KUPL_COOKIE(function->step, function->message);
	uprobes_add(uprobes, module, &probe);
}

static bool probe_inner_functions(struct uprobes *uprobes, struct probed_module *module,
				  const char *symbol_path, bool with_polling)
{
	g_autoptr(GArray) patterns = g_array_new(false, false, sizeof(struct pattern));
	const struct pattern all = { .glob = "kupl*" };
	g_autoptr(GArray) matches =
		patterns_match(g_array_append_vals(patterns, &all, 1), module, symbol_path);

	if (!find_match(matches, inner_functions[0].name))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(inner_functions); i++) {
		const struct match *match = find_match(matches, inner_functions[i].name);

		if (match && (with_polling || inner_functions[i].message != KUPL_SCHED_GET))
			probe_function(uprobes, module, match, &inner_functions[i]);
	}
	return true;
}

enum kupl_probe_status kupl_probe_library(struct uprobes *uprobes, struct probed_module *module,
					  const char *symbol_path, bool with_polling)
{
	static const enum kupl_message signs[] = { KUPL_GRAPH_SUBMIT, KUPL_QUEUE_SUBMIT,
						   KUPL_PARALLEL_FOR };
	bool is_kupl = false;

	for (size_t i = 0; i < G_N_ELEMENTS(signs) && !is_kupl; i++)
		is_kupl = symtab_lookup(module->file, kupl_message_names[signs[i]]).start;
	if (!is_kupl)
		return KUPL_IGNORED;
	for (int message = KUPL_GRAPH_SUBMIT; message < KUPL_MESSAGES; message++)
		uprobes_add_named(uprobes, module, KUPL_PROGRAM, kupl_message_names[message],
				  KUPL_COOKIE(KUPL_AT_CALL, message));
	return probe_inner_functions(uprobes, module, symbol_path, with_polling)
		       ? KUPL_PROBED_WITH_SYMBOLS
		       : KUPL_PROBED;
}

static bool is_polling_probe(const struct probe *probe, const void *unused G_GNUC_UNUSED)
{
	return probe->cookie == KUPL_COOKIE(KUPL_AT_POLL, KUPL_SCHED_GET) ||
	       probe->cookie == KUPL_COOKIE(KUPL_AT_EXIT, KUPL_SCHED_GET);
}

void kupl_remove_polling_probes(struct uprobes *uprobes)
{
	uprobes_remove(uprobes, is_polling_probe, NULL);
}
