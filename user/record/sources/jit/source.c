/* Reads the traced processes' perf maps often enough to date their lines. */
#include "record/core/source.h"

#include "base/clock.h"

#define PERIOD_NS (20 * NS_PER_MS)

struct jit_source {
	struct recording *recording;
	uint64_t read_ns;
	bool has_maps;
};

static int plan(void *state G_GNUC_UNUSED, struct source_plan *plan,
		struct error *err G_GNUC_UNUSED)
{
	return plan->config->mode == MODE_HOST ? SOURCE_IDLE : SOURCE_ACTIVE;
}

static void start(void *state, struct recording *recording)
{
	((struct jit_source *)state)->recording = recording;
}

/* A line came between two readings, and halfway is the best guess. */
static int64_t poll_maps(void *state)
{
	struct jit_source *jit = state;
	const uint64_t now = recording_now(jit->recording);
	const uint64_t since_ns = now - jit->read_ns;

	if (jit->has_maps && since_ns < PERIOD_NS)
		return (int64_t)(PERIOD_NS - since_ns);
	jit->has_maps = stacks_read_perf_maps(jit->recording->stacks, now - since_ns / 2);
	jit->read_ns = now;
	return jit->has_maps ? PERIOD_NS : 0;
}

const struct source jit_source = {
	.state_size = sizeof(struct jit_source),
	.plan = plan,
	.start = start,
	.poll = poll_maps,
};
