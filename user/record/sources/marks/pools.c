#include "record/sources/marks/pools.h"

#include <inttypes.h>
#include <string.h>

#include "base/each.h"

#define MAX_REGIONS (1 << 22)
#define MAX_POOLS 65536
/* No memory is so large, and MAX_REGIONS of this size still add up. */
#define MAX_REGION_BYTES (INT64_MAX / MAX_REGIONS)

struct pool_record {
	int64_t id, process_id, device, address, size_bytes, registered_ns, unregistered_ns,
		regions;
	const char *name, *domain;
};

struct region_record {
	int64_t pool_id, process_id, tid, address, size_bytes, registered_ns;
};

struct use_record {
	int64_t process_id, time_ns, value;
	const char *name, *instance;
};

static const struct record_field pool_fields[] = {
	RECORD_FIELD(pool_record, id, FIELD_TIME),
	RECORD_FIELD(pool_record, process_id, FIELD_ID),
	RECORD_FIELD(pool_record, name, FIELD_TEXT),
	RECORD_FIELD(pool_record, domain, FIELD_TEXT),
	RECORD_FIELD(pool_record, device, FIELD_INT),
	RECORD_FIELD(pool_record, address, FIELD_INT),
	RECORD_FIELD(pool_record, size_bytes, FIELD_INT),
	RECORD_FIELD(pool_record, registered_ns, FIELD_TIME),
	RECORD_FIELD(pool_record, unregistered_ns, FIELD_TIME),
	RECORD_FIELD(pool_record, regions, FIELD_INT),
	{ 0 },
};

static const struct record_field region_fields[] = {
	RECORD_FIELD(region_record, pool_id, FIELD_ID),
	RECORD_FIELD(region_record, process_id, FIELD_ID),
	RECORD_FIELD(region_record, registered_ns, FIELD_TIME),
	RECORD_FIELD(region_record, tid, FIELD_ID),
	RECORD_FIELD(region_record, address, FIELD_TIME),
	RECORD_FIELD(region_record, size_bytes, FIELD_INT),
	{ 0 },
};

static const struct record_field use_fields[] = {
	RECORD_FIELD(use_record, name, FIELD_TEXT),
	RECORD_FIELD(use_record, process_id, FIELD_ID),
	RECORD_FIELD(use_record, instance, FIELD_TEXT),
	RECORD_FIELD(use_record, time_ns, FIELD_TIME),
	RECORD_FIELD(use_record, value, FIELD_TIME),
	{ 0 },
};

static const struct record_type pool_record_type = { .name = "memory_pool",
						     .is_definition = true,
						     .fields = pool_fields };
static const struct record_type region_record_type = { .name = "memory_region",
						       .fields = region_fields };
static const struct record_type use_record_type = { .name = "counter", .fields = use_fields };

struct pool {
	struct pool_record record;
	char *name;
	int64_t used_bytes;
	GQueue regions;
	uint32_t written_in; /* the segment that has its record; 0 once that is stale */
};

struct region {
	struct region_record record;
	gpointer key;
	struct pool *pool;
	GList link;
};

/* Both by domain and address. */
struct pools {
	GHashTable *pools;
	GHashTable *regions;
};

static void pool_free(gpointer data)
{
	struct pool *pool = data;

	g_free(pool->name);
	g_free(pool);
}

static void write_pool(struct mark_sink *sink, struct pool *pool)
{
	session_write(sink->recording->writer, &pool_record_type, &pool->record);
	pool->written_in = session_segment(sink->recording->writer);
}

/* With --delay, a call may be from before the recording. */
static int64_t time_of(const struct mark_sink *sink, const struct mark_event *event)
{
	return recording_time(sink->recording,
			      MAX(event->call->time_ns, sink->recording->start_ns));
}

static void write_use(struct mark_sink *sink, const struct mark_event *event,
		      const struct pool *pool)
{
	struct use_record record = { .name = "pool.used_bytes",
				     .process_id = pool->record.process_id,
				     .instance = pool->name,
				     .time_ns = time_of(sink, event),
				     .value = pool->used_bytes };

	session_write(sink->recording->writer, &use_record_type, &record);
}

static void drop_region(struct mark_sink *sink, struct pools *pools, struct region *region)
{
	region->pool->used_bytes -= region->record.size_bytes;
	g_queue_unlink(&region->pool->regions, &region->link);
	g_hash_table_remove(pools->regions, region->key);
	sink->regions--;
}

static bool remove_region(struct mark_sink *sink, const struct mark_event *event)
{
	struct pools *pools = event->client->pools;
	struct region *region = g_hash_table_lookup(
		pools->regions, key_in_domain(event->call->domain, event->call->id));
	struct pool *pool = region ? region->pool : NULL;

	if (region) {
		drop_region(sink, pools, region);
		write_use(sink, event, pool);
	}
	return pool;
}

static bool remove_pool(struct mark_sink *sink, const struct mark_event *event)
{
	struct pools *pools = event->client->pools;
	gpointer key = key_in_domain(event->call->domain, event->call->id);
	struct pool *pool = g_hash_table_lookup(pools->pools, key);

	if (!pool)
		return false;
	while (pool->regions.head)
		drop_region(sink, pools, pool->regions.head->data);
	pool->record.unregistered_ns = time_of(sink, event);
	write_use(sink, event, pool);
	write_pool(sink, pool);
	return g_hash_table_remove(pools->pools, key);
}

/* NULL if there are too many. */
static struct pool *add_pool(struct mark_sink *sink, const struct mark_event *event,
			     uint64_t address, int64_t size_bytes)
{
	GHashTable *pools = event->client->pools->pools;
	struct pool *pool;

	if (g_hash_table_size(pools) >= MAX_POOLS) {
		sink_count(sink, FAULT_TOO_MANY);
		return NULL;
	}
	pool = g_new0(struct pool, 1);
	pool->name = g_strdup_printf("%s #%" PRId64, event->domain, ++sink->last_pool_id);
	pool->record = (struct pool_record){
		.id = sink->last_pool_id,
		.process_id = event->client->process_id,
		.name = pool->name,
		.domain = event->domain,
		.device = size_bytes == RECORD_NULL ? RECORD_NULL : event->call->number,
		.address = address == MARK_NO_POOL ? RECORD_NULL : (int64_t)address,
		.size_bytes = size_bytes,
		.registered_ns = time_of(sink, event),
		.unregistered_ns = RECORD_NULL,
	};
	g_hash_table_insert(pools, key_in_domain(event->call->domain, address), pool);
	write_use(sink, event, pool);
	return pool;
}

static gboolean holds_call(gpointer key G_GNUC_UNUSED, gpointer value, gpointer context)
{
	const struct pool_record *pool = &((const struct pool *)value)->record;
	const struct mark_event *event = context;

	return pool->domain == event->domain && pool->size_bytes != RECORD_NULL &&
	       event->call->id - (uint64_t)pool->address < (uint64_t)pool->size_bytes;
}

/* One that was registered before the attach, or by a parent, is known only by its regions. */
static struct pool *pool_for(struct mark_sink *sink, const struct mark_event *event,
			     uint64_t address)
{
	GHashTable *pools = event->client->pools->pools;
	struct pool *pool = address == MARK_NO_POOL
				    ? g_hash_table_find(pools, holds_call, (gpointer)event)
				    : NULL;

	if (!pool)
		pool = g_hash_table_lookup(pools, key_in_domain(event->call->domain, address));
	return pool ? pool : add_pool(sink, event, address, RECORD_NULL);
}

static void add_region(struct mark_sink *sink, const struct mark_event *event,
		       const struct mark_extent *extent)
{
	const struct thread *thread = thread_by_id(&sink->recording->threads, event->thread_id);
	struct pool *pool =
		sink->regions < MAX_REGIONS ? pool_for(sink, event, extent->pool) : NULL;
	struct region *region;

	if (!pool) {
		sink_count(sink, FAULT_TOO_MANY);
		return;
	}
	region = g_new(struct region, 1);
	*region = (struct region){
		.record = { .pool_id = pool->record.id,
			    .process_id = pool->record.process_id,
			    .tid = thread ? thread->tid : 0,
			    .address = (int64_t)event->call->id,
			    .size_bytes = (int64_t)extent->size,
			    .registered_ns = time_of(sink, event) },
		.key = key_in_domain(event->call->domain, event->call->id),
		.pool = pool,
		.link.data = region,
	};
	g_hash_table_insert(event->client->pools->regions, region->key, region);
	g_queue_push_tail_link(&pool->regions, &region->link);
	sink->regions++;
	pool->used_bytes += region->record.size_bytes;
	pool->record.regions++;
	pool->written_in = 0;
	write_use(sink, event, pool);
}

/* Returns false for a bad call. An address that is registered again replaces what was there. */
static bool apply(struct mark_sink *sink, const struct mark_event *event, const void *payload)
{
	enum mark_op op = event->call->op;
	bool is_pool = op == MARK_ADD_POOL || op == MARK_REMOVE_POOL;
	bool adds = op == MARK_ADD_POOL || op == MARK_ADD_REGION;
	struct mark_extent extent = { .size = UINT64_MAX };
	bool was_there;

	if (event->call->payload_bytes == sizeof(extent))
		memcpy(&extent, payload, sizeof(extent));
	if (adds && extent.size > (is_pool ? INT64_MAX : MAX_REGION_BYTES))
		return false;
	was_there = is_pool ? remove_pool(sink, event) : remove_region(sink, event);
	if (op == MARK_ADD_POOL)
		add_pool(sink, event, event->call->id, (int64_t)extent.size);
	if (op == MARK_ADD_REGION)
		add_region(sink, event, &extent);
	return was_there != adds;
}

void pools_take(struct mark_sink *sink, const struct mark_event *event, const void *payload)
{
	struct mark_client *client = event->client;

	if (!client->pools) {
		client->pools = g_new(struct pools, 1);
		client->pools->pools = g_hash_table_new_full(wide_key_hash, NULL, NULL, pool_free);
		client->pools->regions = g_hash_table_new_full(wide_key_hash, NULL, NULL, g_free);
	}
	if (!apply(sink, event, payload))
		sink_count(sink, FAULT_BAD_MEMORY_CALL);
}

void pools_write(struct mark_sink *sink, struct mark_client *client)
{
	if (!client->pools)
		return;
	FOR_EACH_VALUE (struct pool, pool, client->pools->pools) {
		if (pool->written_in != session_segment(sink->recording->writer))
			write_pool(sink, pool);
	}
}

void pools_close(struct mark_sink *sink, struct mark_client *client)
{
	if (!client->pools)
		return;
	pools_write(sink, client);
	FOR_EACH_VALUE (const struct region, region, client->pools->regions)
		session_write(sink->recording->writer, &region_record_type, &region->record);
	sink->regions -= g_hash_table_size(client->pools->regions);
	g_hash_table_destroy(client->pools->regions);
	g_hash_table_destroy(client->pools->pools);
	g_clear_pointer(&client->pools, g_free);
}
