/* OpenMP as a part of `collect`: through OMPT where that can be had, and else through uprobes. */
#include "record/core/source.h"

#include <errno.h>

#include "base/log.h"
#include "record/launch/ompt_offer.h"
#include "record/sources/openmp/probed.h"
#include "record/sources/openmp/tool.h"

struct openmp {
	struct tool_regions *tool;
	bool can_probe;
	struct regions from_tool, from_probes;
	int64_t last_id;
};

static int plan(void *state, struct source_plan *plan, struct error *err)
{
	const struct collect_config *config = plan->config;
	bool is_asked_for = config->openmp_impl != NOT_GIVEN;
	struct openmp *openmp = state;
	struct error reason;

	if (config->openmp_impl == OPENMP_OFF || config->mode == MODE_HOST ||
	    (config->mode == MODE_SYSTEM && !is_asked_for))
		return SOURCE_IDLE;
	if (config->openmp_impl == OPENMP_OMPLIB && !plan->attach)
		return fail(err, -EPERM,
			    "--openmp-impl omplib takes uprobes, and so BPF, but %s, or use ompt",
			    plan->why_no_bpf);
	if (config->mode == MODE_WRAP && config->openmp_impl != OPENMP_OMPLIB &&
	    tool_regions_plan(plan, &openmp->tool, &reason) && is_asked_for)
		log_warning("OMPT is not used: %s", reason.message);
	openmp->can_probe = plan->attach;
	if (openmp->can_probe)
		probed_regions_plan(plan->attach);
	return openmp->tool || openmp->can_probe ? SOURCE_ACTIVE : SOURCE_IDLE;
}

static void start(void *state, struct recording *recording)
{
	struct openmp *openmp = state;

	regions_init(&openmp->from_tool, recording, &openmp->last_id);
	regions_init(&openmp->from_probes, recording, &openmp->last_id);
	if (openmp->tool && !ompt_offer_is_wanted(recording->config))
		g_clear_pointer(&openmp->tool, tool_regions_free);
	if (openmp->tool)
		tool_regions_start(openmp->tool, &openmp->from_tool);
	if (openmp->can_probe)
		probed_regions_start(&openmp->from_probes, openmp->tool);
}

static void abandon(struct openmp *openmp, const struct process *process, uint64_t time_ns)
{
	regions_abandon(&openmp->from_tool, process, time_ns);
	regions_abandon(&openmp->from_probes, process, time_ns);
}

static void on_process(void *state, struct process *process, struct process *parent G_GNUC_UNUSED,
		       enum process_change change)
{
	struct openmp *openmp = state;

	if (change == PROCESS_ENDED || change == PROCESS_EXECUTED)
		abandon(openmp, process, recording_now(openmp->from_tool.recording));
}

static void finish(void *state)
{
	struct openmp *openmp = state;

	abandon(openmp, NULL, openmp->from_tool.recording->closing_ns);
}

static void clear(void *state)
{
	struct openmp *openmp = state;

	g_clear_pointer(&openmp->tool, tool_regions_free);
	regions_clear(&openmp->from_tool);
	regions_clear(&openmp->from_probes);
}

const struct source openmp_source = {
	.state_size = sizeof(struct openmp),
	.plan = plan,
	.start = start,
	.on_process = on_process,
	.finish = finish,
	.clear = clear,
};
