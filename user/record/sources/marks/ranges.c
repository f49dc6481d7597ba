#include "record/sources/marks/ranges.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/each.h"
#include "record/sources/marks/record.h"

#define MAX_OPEN_RANGE_BYTES (256 << 20)
#define CATEGORY_BYTES sizeof("4294967295")

struct open_range {
	struct open_range *outer; /* of a pushed one */
	struct mark_call call;
	const char *domain;
	uint32_t thread_id;
	bool is_wanted, is_captured;
	char name[];
};

static const char *category_of(const struct mark_sink *sink, const struct mark_client *client,
			       const struct mark_call *call, char number[CATEGORY_BYTES])
{
	gpointer key = key_in_domain(call->domain, call->number);
	const char *name;

	if (!call->number)
		return NULL;
	name = g_hash_table_lookup(client->categories, key)
		       ?: g_hash_table_lookup(sink->categories, key);
	if (!name)
		snprintf(number, CATEGORY_BYTES, "%" PRIu32, call->number);
	return name ? name : number;
}

/* Adds to the record what its first call says. */
static void write_mark(struct mark_sink *sink, const struct mark_client *client,
		       const struct mark_call *call, struct mark_record record)
{
	char number[CATEGORY_BYTES];

	record.source = call->flags & MARK_FROM_NVTX ? "nvtx" : "mstx";
	record.kind = call->op == MARK_INSTANT ? "instant" : "range";
	record.category = category_of(sink, client, call, number);
	record.start_ns = recording_time(sink->recording, call->time_ns);
	record.range_id = call->op == MARK_START ? (int64_t)call->id : RECORD_NULL;
	session_write(sink->recording->writer, &mark_record_type, &record);
}

void ranges_mark(struct mark_sink *sink, const struct mark_event *event, const char *name)
{
	uint64_t time_ns = event->call->time_ns;

	if (event->is_wanted && capture_meets(&sink->capture, time_ns, time_ns))
		write_mark(sink, event->client, event->call,
			   (struct mark_record){ .thread_id = event->thread_id,
						 .end_ns = recording_time(sink->recording, time_ns),
						 .domain = event->domain,
						 .name = name });
}

static size_t range_bytes(const char *name)
{
	return sizeof(struct open_range) + strlen(name) + 1;
}

/* Writes and frees it. With no end_thread_id, it was never ended. */
static void finish_range(struct mark_sink *sink, const struct mark_client *client,
			 struct open_range *range, uint64_t time_ns, uint32_t end_thread_id)
{
	time_ns = MAX(time_ns, range->call.time_ns);
	if (range->is_wanted && capture_meets(&sink->capture, range->call.time_ns, time_ns)) {
		write_mark(sink, client, &range->call,
			   (struct mark_record){
				   .thread_id = range->thread_id,
				   .end_ns = end_thread_id
						     ? recording_time(sink->recording, time_ns)
						     : RECORD_NULL,
				   .end_thread_id = end_thread_id,
				   .domain = range->domain,
				   .name = range->name });
		if (!end_thread_id)
			sink_count(sink, FAULT_LEFT_OPEN);
	}
	/* The model takes a range with no end to last to the end of the recording. */
	if (range->is_captured && end_thread_id)
		capture_close(&sink->capture, time_ns);
	sink->open_range_bytes -= range_bytes(range->name);
	g_free(range);
}

/* Those at this depth or deeper can no longer be popped: their pops were lost. Returns the rest. */
static struct open_range *abandon_from(struct mark_sink *sink, const struct mark_client *client,
				       struct open_range *range, uint64_t depth, uint64_t time_ns)
{
	while (range && range->call.id >= depth) {
		struct open_range *outer = range->outer;

		finish_range(sink, client, range, time_ns, 0);
		range = outer;
	}
	return range;
}

static gpointer stack_key(const struct mark_event *event)
{
	uint64_t source = event->call->flags & MARK_FROM_NVTX;

	return key_in_domain(event->call->domain, source << 32 | event->thread_id);
}

static void push(struct mark_sink *sink, const struct mark_event *event, struct open_range *range)
{
	GHashTable *pushed = event->client->pushed;

	range->outer = g_hash_table_lookup(pushed, stack_key(event));
	if (range->call.id != MARK_NO_DEPTH)
		range->outer = abandon_from(sink, event->client, range->outer, range->call.id,
					    range->call.time_ns);
	g_hash_table_insert(pushed, stack_key(event), range);
}

static struct open_range *pop(struct mark_sink *sink, const struct mark_event *event)
{
	GHashTable *pushed = event->client->pushed;
	struct open_range *range = g_hash_table_lookup(pushed, stack_key(event));
	uint64_t depth = event->call->id;
	struct open_range *rest;

	if (depth != MARK_NO_DEPTH)
		range = abandon_from(sink, event->client, range, depth + 1, event->call->time_ns);
	rest = range && range->call.id == depth ? range->outer : range;
	if (rest)
		g_hash_table_insert(pushed, stack_key(event), rest);
	else
		g_hash_table_remove(pushed, stack_key(event));
	return rest == range ? NULL : range;
}

static struct open_range *take_started(struct mark_client *client, uint64_t id)
{
	gpointer range = NULL;

	g_hash_table_steal_extended(client->started, GSIZE_TO_POINTER(id), NULL, &range);
	return range;
}

void ranges_begin(struct mark_sink *sink, const struct mark_event *event, const char *name)
{
	const struct mark_call *call = event->call;
	size_t bytes = range_bytes(name);
	struct open_range *range;

	if (sink->open_range_bytes > MAX_OPEN_RANGE_BYTES) {
		sink_count(sink, FAULT_TOO_MANY);
		return;
	}
	sink->open_range_bytes += bytes;
	range = g_malloc(bytes);
	*range = (struct open_range){
		.call = *call,
		.domain = event->domain,
		.thread_id = event->thread_id,
		.is_wanted = event->is_wanted,
		.is_captured = event->is_wanted && capture_matches(&sink->capture, name),
	};
	memcpy(range->name, name, bytes - sizeof(*range));
	if (range->is_captured)
		capture_open(&sink->capture, call->time_ns);
	if (call->op == MARK_PUSH) {
		push(sink, event, range);
		return;
	}
	/* Ids do not repeat, unless the app has overwritten one. */
	abandon_from(sink, event->client, take_started(event->client, call->id), 0, call->time_ns);
	g_hash_table_insert(event->client->started, GSIZE_TO_POINTER(call->id), range);
}

void ranges_end(struct mark_sink *sink, const struct mark_event *event)
{
	struct open_range *range = event->call->op == MARK_POP
					   ? pop(sink, event)
					   : take_started(event->client, event->call->id);

	if (range)
		finish_range(sink, event->client, range, event->call->time_ns, event->thread_id);
	else
		sink_count(sink, FAULT_UNMATCHED_END);
}

void ranges_abandon_all(struct mark_sink *sink, struct mark_client *client, uint64_t time_ns)
{
	GHashTable *tables[] = { client->started, client->pushed };

	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		FOR_EACH_VALUE (struct open_range, range, tables[i])
			abandon_from(sink, client, range, 0, time_ns);
		g_hash_table_remove_all(tables[i]);
	}
}
