#include "watch/saver/saver.h"

#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "base/log.h"
#include "session/save.h"
#include "watch/saver/triggers.h"

/* A trigger can come this much after its start: the collector holds segments no longer. */
#define LATEST_TRIGGER_NS (120 * NS_PER_S)

/* A running total of the recording. */
struct loss {
	char *detail;
	int64_t count;
	uint32_t changed_in; /* a segment */
};

struct saver {
	const struct saver_setup *setup;
	struct feed feed;
	struct incidents incidents;
	struct triggers triggers;
	struct watch_request request;
	GHashTable *keys, *losses; /* of the recording, by name */
	int64_t quiet_until_ns;	   /* for warnings */
};

static void free_loss(void *loss)
{
	g_free(((struct loss *)loss)->detail);
	g_free(loss);
}

static const char *text_of(const struct record_batch *batch, size_t row, const char *name)
{
	return batch_text(batch, row, batch_column(batch, name)) ?: "";
}

static void take_loss(struct saver *saver, const struct record_batch *batch, size_t row)
{
	const struct loss *known = g_hash_table_lookup(saver->losses, text_of(batch, row, "what"));
	struct loss loss = { .count = batch_int(batch, row, batch_column(batch, "count")),
			     .changed_in = session_tail_segment_start(saver->feed.tail).segment };

	if (known && known->count == loss.count)
		return;
	loss.detail = g_strdup(text_of(batch, row, "detail"));
	g_hash_table_insert(saver->losses, g_strdup(text_of(batch, row, "what")),
			    g_memdup2(&loss, sizeof(loss)));
}

static int take_records(void *context, const struct record_batch *batch,
			struct error *err G_GNUC_UNUSED)
{
	struct saver *saver = context;

	for (size_t row = 0; g_str_equal(batch->type->name, "session") && row < batch->rows; row++)
		g_hash_table_insert(saver->keys, g_strdup(text_of(batch, row, "key")),
				    g_strdup(text_of(batch, row, "value")));
	for (size_t row = 0; g_str_equal(batch->type->name, "loss_total") && row < batch->rows;
	     row++)
		take_loss(saver, batch, row);
	triggers_take(&saver->triggers, batch);
	return 0;
}

static uint32_t first_segment_for(const struct saver *saver, int64_t start_ns)
{
	return feed_checkpoint(&saver->feed, start_ns - saver->setup->window_ns).position.segment;
}

/* What was lost weeks ago is not missing from this save. */
static void copy_state(const struct saver *saver, uint32_t first, struct session_writer *writer)
{
	GHashTableIter each;
	void *name, *value;

	g_hash_table_iter_init(&each, saver->keys);
	while (g_hash_table_iter_next(&each, &name, &value))
		session_set(writer, name, "%s", (const char *)value);
	g_hash_table_iter_init(&each, saver->losses);
	while (g_hash_table_iter_next(&each, &name, &value)) {
		const struct loss *loss = value;

		if (loss->changed_in < first || g_str_has_suffix(name, "_saves"))
			session_restate_loss(writer, name, 0, loss->detail);
	}
}

static void describe_trigger(const struct saver *saver, struct session_writer *writer)
{
	const struct trigger *trigger = &saver->incidents.pending.trigger;

	session_set(writer, "is_excerpt", "1");
	session_set(writer, "keep_ns", "%" PRId64, saver->setup->window_ns);
	session_set(
		writer, "trigger", "%s",
		g_array_index(saver->setup->conditions, struct condition, trigger->condition).text);
	session_set(writer, "trigger_start_ns", "%" PRId64, trigger->start_ns);
	session_set(writer, "trigger_end_ns", "%" PRId64,
		    trigger->goes_on ? saver->feed.latest.now_ns : trigger->end_ns);
	session_set(writer, "trigger_goes_on", "%d", trigger->goes_on);
	if (trigger->thread_id)
		session_set(writer, "trigger_thread_id", "%" PRId64, trigger->thread_id);
}

/* In a storm, or on a full disk, the journal must not fill up in place of the disk. */
static bool may_warn(struct saver *saver)
{
	if (saver->feed.latest.now_ns < saver->quiet_until_ns)
		return false;
	saver->quiet_until_ns = saver->feed.latest.now_ns + 600 * NS_PER_S;
	return true;
}

/* `end` is the start of the first segment that is left out. */
static void save(struct saver *saver, struct checkpoint end)
{
	const struct incident *incident = &saver->incidents.pending;
	const uint32_t first = first_segment_for(saver, incident->first_ns);
	const int session_fd = saver->feed.link->session_fd;
	struct session_writer *writer;
	g_autofree char *path = NULL;
	struct error err;
	int rc = save_begin(session_fd, first, end.position, saver->setup->storage_limit_bytes,
			    &writer, &err);

	if (rc == 0) {
		copy_state(saver, first, writer);
		describe_trigger(saver, writer);
		rc = save_finish(session_fd, writer, incident->trigger.start_ns, &path, &err);
	}
	if (rc == 0) {
		log_result("Saved: %s", path);
		saver->quiet_until_ns = 0;
	} else {
		saver->request.failed_saves++;
		if (may_warn(saver))
			log_warning("an incident was not saved, and the recording goes on: %s",
				    err.message);
	}
	incidents_close(&saver->incidents, end.time_ns);
	saver->request.segment_to_end = 0;
}

static void follow_up(struct saver *saver)
{
	const struct bulletin *latest = &saver->feed.latest;
	struct watch_request *request = &saver->request;
	const int64_t was_limited = request->limited_saves;
	int64_t needed_ns;

	if (request->segment_to_end && latest->end.segment > request->segment_to_end)
		save(saver, (struct checkpoint){ latest->now_ns,
						 session_tail_segment_start(saver->feed.tail) });
	triggers_settle(&saver->triggers);
	if (incidents_is_due(&saver->incidents, latest->now_ns))
		request->segment_to_end = latest->end.segment;
	request->limited_saves = saver->incidents.limited;
	needed_ns = triggers_needed_from(&saver->triggers) ?: latest->now_ns;
	if (saver->incidents.is_pending)
		needed_ns = MIN(needed_ns, saver->incidents.pending.first_ns);
	request->held_segment = first_segment_for(saver, needed_ns);
	feed_send(&saver->feed, request);
	if (request->limited_saves != was_limited && may_warn(saver))
		log_warning("incidents come in a storm, so some are only counted; give --save-on a "
			    "longer time");
	feed_forget_before(&saver->feed,
			   latest->now_ns - saver->setup->window_ns - LATEST_TRIGGER_NS);
}

/* The session is closed, so its last segment is finished too. */
static void save_at_end(struct saver *saver)
{
	struct checkpoint end = { saver->feed.latest.now_ns,
				  session_tail_finish(saver->feed.tail, take_records, saver) };
	const int64_t told = saver->request.failed_saves;

	if (saver->incidents.is_pending)
		save(saver, end);
	if (saver->request.failed_saves != told)
		log_warning("the last incident was not saved; the recording itself holds it");
}

int saver_run(const struct watch_link *link, const void *setup)
{
	struct saver saver = {
		.setup = setup,
		.request.held_segment = 1,
		.keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.losses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_loss),
	};

	feed_init(&saver.feed, link);
	incidents_init(&saver.incidents, saver.setup->conditions);
	triggers_init(&saver.triggers, &saver.feed, &saver.incidents);
	feed_send(&saver.feed, &saver.request);
	while (!saver.feed.has_ended) {
		poll(&(struct pollfd){ .fd = link->socket_fd, .events = POLLIN }, 1, -1);
		if (feed_receive(&saver.feed, take_records, &saver))
			follow_up(&saver);
	}
	if (saver.feed.latest.is_last)
		save_at_end(&saver);
	triggers_clear(&saver.triggers);
	incidents_clear(&saver.incidents);
	feed_clear(&saver.feed);
	g_hash_table_unref(saver.keys);
	g_hash_table_unref(saver.losses);
	return 0;
}
