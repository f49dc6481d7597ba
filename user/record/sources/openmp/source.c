/* OpenMP as a part of `collect`: through OMPT where that can be had, and else through uprobes. */
#include "record/core/source.h"

#include <errno.h>

#include "base/log.h"
#include "probe_events.h"
#include "record/launch/ompt_offer.h"
#include "record/sources/openmp/probed.h"
#include "record/sources/openmp/tool.h"

struct openmp {
	struct tool_regions *tool;
	struct probed_regions *probed;
	bool can_probe;
	struct regions from_tool, from_probes;
	int64_t last_id;
};

static int plan(void *state, struct source_plan *wishes, struct error *err)
{
	const struct collect_config *config = wishes->config;
	bool is_asked_for = config->openmp_impl != NOT_GIVEN;
	struct openmp *openmp = state;
	struct error reason;

	if (config->openmp_impl == OPENMP_OFF || config->mode == MODE_HOST ||
	    (config->mode == MODE_SYSTEM && !is_asked_for))
		return SOURCE_IDLE;
	if (config->openmp_impl == OPENMP_OMPLIB && !wishes->attach)
		return fail(
			err, -EPERM,
			"--openmp-impl omplib takes uprobes, and so BPF; run with sudo, or use ompt");
	if (config->mode == MODE_WRAP && config->openmp_impl != OPENMP_OMPLIB &&
	    tool_regions_plan(wishes, &openmp->tool, &reason) && is_asked_for)
		log_warning("OMPT is not used: %s", reason.message);
	openmp->can_probe = wishes->attach;
	if (openmp->can_probe)
		probed_regions_plan(wishes->attach);
	return openmp->tool || openmp->can_probe ? SOURCE_ACTIVE : SOURCE_IDLE;
}

static int start(void *state, struct recording *recording, struct error *err G_GNUC_UNUSED)
{
	struct openmp *openmp = state;

	regions_init(&openmp->from_tool, recording, &openmp->last_id);
	regions_init(&openmp->from_probes, recording, &openmp->last_id);
	if (openmp->tool && !ompt_offer_is_wanted(recording->config))
		g_clear_pointer(&openmp->tool, tool_regions_free);
	if (openmp->tool)
		tool_regions_start(openmp->tool, &openmp->from_tool);
	if (openmp->can_probe)
		openmp->probed = probed_regions_new(&openmp->from_probes, openmp->tool);
	return 0;
}

static int ready(void *state, struct recording *recording G_GNUC_UNUSED,
		 struct error *err G_GNUC_UNUSED)
{
	struct openmp *openmp = state;

	if (openmp->probed)
		probed_regions_ready(openmp->probed);
	return 0;
}

static void gather(void *state, struct recording *recording G_GNUC_UNUSED)
{
	struct openmp *openmp = state;

	if (openmp->tool)
		tool_regions_gather(openmp->tool);
}

static void on_event(void *state, struct recording *recording G_GNUC_UNUSED,
		     const struct event_header *event, size_t size)
{
	struct openmp *openmp = state;

	if (event->subtype == PROBE_OMPT && openmp->tool)
		tool_regions_on_event(openmp->tool, event, size);
	else if (event->subtype == PROBE_OPENMP && openmp->probed)
		probed_regions_on_event(openmp->probed, event);
}

static void abandon(struct openmp *openmp, const struct process *process, uint64_t time_ns)
{
	regions_abandon(&openmp->from_tool, process, time_ns);
	regions_abandon(&openmp->from_probes, process, time_ns);
}

static void on_process(void *state, struct recording *recording, struct process *process,
		       struct process *parent, enum process_change change)
{
	struct openmp *openmp = state;

	if (change == PROCESS_ENDED || change == PROCESS_EXECUTED)
		abandon(openmp, process, recording_now(recording));
	if (openmp->probed)
		probed_regions_on_process(openmp->probed, process, parent, change);
}

static void on_mapping(void *state, struct recording *recording G_GNUC_UNUSED,
		       struct process *process, const struct code_mapping *mapping)
{
	struct openmp *openmp = state;

	if (openmp->probed)
		probed_regions_on_mapping(openmp->probed, process, mapping);
}

static int64_t poll_tool(void *state, struct recording *recording G_GNUC_UNUSED)
{
	struct openmp *openmp = state;

	return openmp->tool ? tool_regions_poll(openmp->tool) : 0;
}

static void tick(void *state, struct recording *recording G_GNUC_UNUSED)
{
	struct openmp *openmp = state;

	if (openmp->probed)
		probed_regions_tick(openmp->probed);
}

static void finish(void *state, struct recording *recording)
{
	struct openmp *openmp = state;

	abandon(openmp, NULL, recording->closing_ns);
	if (openmp->tool)
		tool_regions_finish(openmp->tool);
	g_clear_pointer(&openmp->probed, probed_regions_free);
}

static void clear(void *state)
{
	struct openmp *openmp = state;

	g_clear_pointer(&openmp->probed, probed_regions_free);
	g_clear_pointer(&openmp->tool, tool_regions_free);
	regions_clear(&openmp->from_tool);
	regions_clear(&openmp->from_probes);
}

static const struct source openmp_source = {
	.order = 50,
	.state_size = sizeof(struct openmp),
	.event_type = EVENT_PROBE,
	.plan = plan,
	.start = start,
	.ready = ready,
	.gather = gather,
	.on_event = on_event,
	.on_process = on_process,
	.on_mapping = on_mapping,
	.poll = poll_tool,
	.tick = tick,
	.finish = finish,
	.clear = clear,
};
REGISTER(sources, openmp_source);
