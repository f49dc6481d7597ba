#include "record/collector/retention.h"

#include "base/clock.h"

/* A watcher that hangs must not fill the disk. */
#define LONGEST_HOLD_NS (120 * NS_PER_S)
/* Each new process brings new keys and pages of stacks, which would pile up to many megabytes. */
#define STACK_LIFE_NS (20 * NS_PER_S)
/* Ticks come a little late, so that a segment would otherwise last one more. */
#define SLACK_NS (100 * NS_PER_MS)

static int64_t age_of(const struct retention *retention, const struct recording *recording,
		      guint index)
{
	return (int64_t)(recording_now(recording) -
			 g_array_index(retention->starts, uint64_t, index));
}

bool retention_ends_segment(const struct retention *retention, const struct recording *recording)
{
	return retention->starts &&
	       (session_segment_has_gap(recording->writer) ||
		age_of(retention, recording, retention->starts->len - 1) + SLACK_NS >=
			recording->config->segment_ns);
}

void retention_age(struct retention *retention, struct recording *recording, uint32_t held)
{
	const int64_t keep_ns = recording->config->keep_ns;
	const uint64_t now = recording_now(recording);

	if (!recording->config->segment_ns)
		return;
	if (!retention->starts) {
		retention->starts = g_array_new(false, false, sizeof(uint64_t));
		retention->first = 1;
		retention->stacks_dropped_ns = now;
		g_array_append_val(retention->starts, recording->start_ns);
	}
	while (retention->first + retention->starts->len <= session_segment(recording->writer))
		g_array_append_val(retention->starts, now);
	while (retention->starts->len > 1 &&
	       age_of(retention, recording, 1) >=
		       keep_ns + (held && retention->first >= held ? LONGEST_HOLD_NS : 0)) {
		g_array_remove_index(retention->starts, 0);
		retention->first++;
	}
	if (!keep_ns)
		return;
	session_keep_from(recording->writer, retention->first);
	if (now - retention->stacks_dropped_ns >= STACK_LIFE_NS) {
		retention->stacks_dropped_ns = now;
		stacks_drop_unused(recording->stacks);
	}
}

void retention_clear(struct retention *retention)
{
	g_clear_pointer(&retention->starts, g_array_unref);
}
