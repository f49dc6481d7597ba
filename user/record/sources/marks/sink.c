#include "record/sources/marks/sink.h"

#include <string.h>

#include "record/inject/marks_arena.h"
#include "record/sources/marks/pools.h"
#include "record/sources/marks/ranges.h"

#define DEFAULT_DOMAIN "default"
#define MAX_KNOWN_TEXT_BYTES (64 << 20)
#define MAX_CATEGORIES 65536
#define MAX_TID (1 << 22)

struct known_text {
	bool is_wanted; /* as a domain */
	char text[];
};

static bool is_domain_wanted(const struct mark_sink *sink, const char *name)
{
	return !sink->listed_domains || g_strv_contains((const char *const *)sink->listed_domains,
							name) != sink->excludes_listed;
}

static void remember(struct mark_sink *sink, uint64_t handle, const char *text)
{
	size_t size = strlen(text) + 1;
	struct known_text *known = g_malloc(sizeof(*known) + size);

	known->is_wanted = is_domain_wanted(sink, text);
	memcpy(known->text, text, size);
	sink->text_bytes += size + 64;
	g_hash_table_insert(sink->texts, GSIZE_TO_POINTER(handle), known);
}

void sink_init(struct mark_sink *sink, struct recording *recording)
{
	sink->recording = recording;
	sink->texts = g_hash_table_new_full(wide_key_hash, NULL, NULL, g_free);
	sink->categories = g_hash_table_new_full(wide_key_hash, NULL, NULL, g_free);
	remember(sink, 0, DEFAULT_DOMAIN);
}

void sink_clear(struct mark_sink *sink)
{
	g_clear_pointer(&sink->texts, g_hash_table_destroy);
	g_clear_pointer(&sink->categories, g_hash_table_destroy);
	g_clear_pointer(&sink->listed_domains, g_strfreev);
	capture_clear(&sink->capture);
}

struct mark_client *sink_open_client(const struct process *process)
{
	struct mark_client *client = g_new(struct mark_client, 1);

	*client = (struct mark_client){
		.process_id = process->id,
		.pid = process->pid,
		.started = g_hash_table_new(wide_key_hash, NULL),
		.pushed = g_hash_table_new(wide_key_hash, NULL),
		.creations = g_hash_table_new(wide_key_hash, NULL),
		.categories = g_hash_table_new_full(wide_key_hash, NULL, NULL, g_free),
	};
	return client;
}

void sink_close_client(struct mark_sink *sink, struct mark_client *client, uint64_t end_ns)
{
	ranges_abandon_all(sink, client, end_ns);
	pools_close(sink, client);
	g_hash_table_destroy(client->started);
	g_hash_table_destroy(client->pushed);
	g_hash_table_destroy(client->creations);
	g_hash_table_destroy(client->categories);
	g_free(client);
}

void sink_tick_client(struct mark_sink *sink, struct mark_client *client)
{
	pools_write(sink, client);
}

/* Returns the text, or a mended copy that is also left in `copy` to free. */
static const char *valid_text(struct mark_sink *sink, const char *text, char **copy)
{
	if (g_utf8_validate(text, -1, NULL))
		return text;
	sink_count(sink, FAULT_INVALID_TEXT);
	return *copy = g_utf8_make_valid(text, -1);
}

uint64_t sink_learn_text(struct mark_sink *sink, const char *text, size_t length)
{
	uint64_t handle = text_handle(text, length);
	g_autofree char *copy = NULL;

	if (g_hash_table_contains(sink->texts, GSIZE_TO_POINTER(handle)))
		return handle;
	if (sink->text_bytes < MAX_KNOWN_TEXT_BYTES)
		remember(sink, handle, valid_text(sink, text, &copy));
	else
		sink_count(sink, FAULT_TOO_MANY);
	return handle;
}

static const struct known_text *find_text(struct mark_sink *sink, uint64_t handle)
{
	const struct known_text *known = g_hash_table_lookup(sink->texts, GSIZE_TO_POINTER(handle));

	if (!known)
		sink_count(sink, FAULT_UNKNOWN_HANDLE);
	return known;
}

static const char *text_of(struct mark_sink *sink, const struct mark_call *call,
			   const char *payload, char **copy)
{
	const struct known_text *known;
	uint64_t handle = 0;

	if (call->flags & MARK_TEXT_IS_NULL)
		return "(null)";
	if (!(call->flags & MARK_TEXT_IS_HANDLE))
		return valid_text(sink, payload, copy);
	memcpy(&handle, payload, MIN(sizeof(handle), call->payload_bytes));
	known = find_text(sink, handle ? handle : UINT64_MAX);
	return known ? known->text : UNKNOWN_TEXT;
}

static bool is_destroyed(const struct mark_client *client, uint64_t domain)
{
	gpointer creations;

	return domain &&
	       g_hash_table_lookup_extended(client->creations, GSIZE_TO_POINTER(domain), NULL,
					    &creations) &&
	       !creations;
}

/* Two modules may create the same domain, and it lasts until both have destroyed it. */
static void count_creation(struct mark_client *client, uint64_t domain, int change)
{
	gpointer key = GSIZE_TO_POINTER(domain);
	gssize creations = (gssize)g_hash_table_lookup(client->creations, key) + change;

	g_hash_table_insert(client->creations, key, GSIZE_TO_POINTER(MAX(creations, 0)));
}

static void define(struct mark_sink *sink, struct mark_client *client, const struct mark_call *call,
		   const char *payload)
{
	uint64_t handle;

	if (call->flags & MARK_TEXT_IS_NULL)
		return;
	handle = sink_learn_text(sink, payload, call->payload_bytes);
	if (call->op == MARK_CREATE_DOMAIN &&
	    g_hash_table_contains(sink->texts, GSIZE_TO_POINTER(handle)))
		count_creation(client, handle, 1);
}

static void name_category(struct mark_sink *sink, const struct mark_event *event, const char *name)
{
	gpointer key = key_in_domain(event->call->domain, event->call->id);

	if (g_hash_table_size(sink->categories) >= MAX_CATEGORIES) {
		sink_count(sink, FAULT_TOO_MANY);
		return;
	}
	g_hash_table_insert(event->client->categories, key, g_strdup(name));
	g_hash_table_insert(sink->categories, key, g_strdup(name));
}

/* Many programs pass pthread_self() for the tid, which can only mean the calling thread. */
static void name_thread(struct mark_sink *sink, const struct mark_event *event, const char *name)
{
	struct thread *caller = thread_by_id(&sink->recording->threads, event->thread_id);
	struct thread *named =
		caller ? thread_by_inner_tid(caller->process, (pid_t)event->call->id) : NULL;

	if (named)
		thread_give_name(named, name);
	else if (caller && event->call->id > MAX_TID)
		thread_give_name(caller, name);
}

static void take_with_text(struct mark_sink *sink, const struct mark_event *event,
			   const char *payload)
{
	g_autofree char *copy = NULL;
	const char *text = text_of(sink, event->call, payload, &copy);

	if (event->call->op == MARK_NAME_CATEGORY)
		name_category(sink, event, text);
	else if (event->call->op == MARK_NAME_THREAD)
		name_thread(sink, event, text);
	else if (event->call->op == MARK_INSTANT)
		ranges_mark(sink, event, text);
	else
		ranges_begin(sink, event, text);
}

static void take_in_domain(struct mark_sink *sink, struct mark_event *event, const char *payload)
{
	const struct mark_call *call = event->call;
	const struct known_text *domain = find_text(sink, call->domain);

	event->domain = domain ? domain->text : UNKNOWN_TEXT;
	event->is_wanted = domain ? domain->is_wanted : is_domain_wanted(sink, UNKNOWN_TEXT);
	/* Still pair a range that is left out, or its end would count as a second fault. */
	if (is_destroyed(event->client, call->domain)) {
		sink_count(sink, FAULT_DESTROYED_DOMAIN);
		event->is_wanted = false;
	}
	if (call->op == MARK_DESTROY_DOMAIN) {
		if (domain)
			count_creation(event->client, call->domain, -1);
	} else if (call->op < MARK_ADD_POOL) {
		take_with_text(sink, event, payload);
	} else if (event->is_wanted) {
		pools_take(sink, event, payload);
	}
}

void sink_take(struct mark_sink *sink, struct mark_client *client, uint32_t thread_id,
	       const struct mark_call *call, const char *payload)
{
	struct mark_event event = { .client = client, .thread_id = thread_id, .call = call };

	sink->calls++;
	sink->faults.counts[FAULT_NULL_TEXT] += !!(call->flags & MARK_TEXT_IS_NULL);
	sink->faults.counts[FAULT_CUT_TEXT] += !!(call->flags & MARK_TEXT_IS_CUT);
	sink->faults.counts[FAULT_GUESSED] += !!(call->flags & MARK_IS_GUESSED);
	switch (call->op) {
	case MARK_END:
	case MARK_POP:
		ranges_end(sink, &event);
		break;
	case MARK_CREATE_DOMAIN:
	case MARK_DEFINE_TEXT:
		define(sink, client, call, payload);
		break;
	case MARK_BAD_DESCRIPTOR:
		sink_count(sink, FAULT_BAD_MEMORY_CALL);
		break;
	default:
		take_in_domain(sink, &event, payload);
		break;
	}
}

static void *open_client(void *sink G_GNUC_UNUSED, struct process *process)
{
	return sink_open_client(process);
}

static void tick_client(void *sink, void *client)
{
	sink_tick_client(sink, client);
}

static void close_client(void *sink, void *client, uint64_t end_ns)
{
	sink_close_client(sink, client, end_ns);
}

static void take_call(void *state, void *client, uint32_t thread_id, const struct mark_call *call,
		      const char *payload)
{
	struct mark_sink *sink = state;

	if (client)
		sink_take(sink, client, thread_id, call, payload);
	else if (call->op == MARK_CREATE_DOMAIN || call->op == MARK_DEFINE_TEXT)
		sink_learn_text(sink, payload, call->payload_bytes); /* its children use it */
	else
		sink->faults.counts[FAULT_UNTRACED]++;
}

struct consumer sink_consumer(struct mark_sink *sink)
{
	return (struct consumer){ .recording = sink->recording,
				  .state = sink,
				  .library = "/" MARKS_LIBRARY,
				  .connects_at_load = true,
				  .faults = sink->faults.counts,
				  .open = open_client,
				  .tick = tick_client,
				  .close = close_client,
				  .take = take_call };
}
