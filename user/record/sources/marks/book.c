#include "record/sources/marks/book.h"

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

static bool is_domain_wanted(const struct mark_book *book, const char *name)
{
	return !book->listed_domains || g_strv_contains((const char *const *)book->listed_domains,
							name) != book->excludes_listed;
}

static void remember(struct mark_book *book, uint64_t handle, const char *text)
{
	size_t size = strlen(text) + 1;
	struct known_text *known = g_malloc(sizeof(*known) + size);

	known->is_wanted = is_domain_wanted(book, text);
	memcpy(known->text, text, size);
	book->text_bytes += size + 64;
	g_hash_table_insert(book->texts, GSIZE_TO_POINTER(handle), known);
}

void book_init(struct mark_book *book, struct recording *recording)
{
	book->recording = recording;
	book->texts = g_hash_table_new_full(wide_key_hash, NULL, NULL, g_free);
	book->categories = g_hash_table_new_full(wide_key_hash, NULL, NULL, g_free);
	remember(book, 0, DEFAULT_DOMAIN);
}

void book_clear(struct mark_book *book)
{
	g_clear_pointer(&book->texts, g_hash_table_destroy);
	g_clear_pointer(&book->categories, g_hash_table_destroy);
	g_clear_pointer(&book->listed_domains, g_strfreev);
	capture_clear(&book->capture);
}

struct mark_client *book_open_client(const struct process *process)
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

void book_close_client(struct mark_book *book, struct mark_client *client, uint64_t end_ns)
{
	ranges_abandon_all(book, client, end_ns);
	pools_close(book, client);
	g_hash_table_destroy(client->started);
	g_hash_table_destroy(client->pushed);
	g_hash_table_destroy(client->creations);
	g_hash_table_destroy(client->categories);
	g_free(client);
}

void book_tick_client(struct mark_book *book, struct mark_client *client)
{
	pools_write(book, client);
}

/* Returns the text, or a mended copy that is also left in `copy` to free. */
static const char *valid_text(struct mark_book *book, const char *text, char **copy)
{
	if (g_utf8_validate(text, -1, NULL))
		return text;
	book_count(book, FAULT_INVALID_TEXT);
	return *copy = g_utf8_make_valid(text, -1);
}

uint64_t book_learn_text(struct mark_book *book, const char *text, size_t length)
{
	uint64_t handle = text_handle(text, length);
	g_autofree char *copy = NULL;

	if (g_hash_table_contains(book->texts, GSIZE_TO_POINTER(handle)))
		return handle;
	if (book->text_bytes < MAX_KNOWN_TEXT_BYTES)
		remember(book, handle, valid_text(book, text, &copy));
	else
		book_count(book, FAULT_TOO_MANY);
	return handle;
}

static const struct known_text *find_text(struct mark_book *book, uint64_t handle)
{
	const struct known_text *known = g_hash_table_lookup(book->texts, GSIZE_TO_POINTER(handle));

	if (!known)
		book_count(book, FAULT_UNKNOWN_HANDLE);
	return known;
}

static const char *text_of(struct mark_book *book, const struct mark_call *call,
			   const char *payload, char **copy)
{
	const struct known_text *known;
	uint64_t handle = 0;

	if (call->flags & MARK_TEXT_IS_NULL)
		return "(null)";
	if (!(call->flags & MARK_TEXT_IS_HANDLE))
		return valid_text(book, payload, copy);
	memcpy(&handle, payload, MIN(sizeof(handle), call->payload_bytes));
	known = find_text(book, handle ? handle : UINT64_MAX);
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

static void define(struct mark_book *book, struct mark_client *client, const struct mark_call *call,
		   const char *payload)
{
	uint64_t handle;

	if (call->flags & MARK_TEXT_IS_NULL)
		return;
	handle = book_learn_text(book, payload, call->payload_bytes);
	if (call->op == MARK_CREATE_DOMAIN &&
	    g_hash_table_contains(book->texts, GSIZE_TO_POINTER(handle)))
		count_creation(client, handle, 1);
}

static void name_category(struct mark_book *book, const struct mark_event *event, const char *name)
{
	gpointer key = key_in_domain(event->call->domain, event->call->id);

	if (g_hash_table_size(book->categories) >= MAX_CATEGORIES) {
		book_count(book, FAULT_TOO_MANY);
		return;
	}
	g_hash_table_insert(event->client->categories, key, g_strdup(name));
	g_hash_table_insert(book->categories, key, g_strdup(name));
}

/* Many programs pass pthread_self() for the tid, which can only mean the calling thread. */
static void name_thread(struct mark_book *book, const struct mark_event *event, const char *name)
{
	struct thread *caller = thread_by_id(&book->recording->threads, event->thread_id);
	struct thread *named =
		caller ? thread_by_inner_tid(caller->process, (pid_t)event->call->id) : NULL;

	if (named)
		thread_give_name(named, name);
	else if (caller && event->call->id > MAX_TID)
		thread_give_name(caller, name);
}

static void take_with_text(struct mark_book *book, const struct mark_event *event,
			   const char *payload)
{
	g_autofree char *copy = NULL;
	const char *text = text_of(book, event->call, payload, &copy);

	if (event->call->op == MARK_NAME_CATEGORY)
		name_category(book, event, text);
	else if (event->call->op == MARK_NAME_THREAD)
		name_thread(book, event, text);
	else if (event->call->op == MARK_INSTANT)
		ranges_mark(book, event, text);
	else
		ranges_begin(book, event, text);
}

static void take_in_domain(struct mark_book *book, struct mark_event *event, const char *payload)
{
	const struct mark_call *call = event->call;
	const struct known_text *domain = find_text(book, call->domain);

	event->domain = domain ? domain->text : UNKNOWN_TEXT;
	event->is_wanted = domain ? domain->is_wanted : is_domain_wanted(book, UNKNOWN_TEXT);
	/* A range that is left out must still be paired, or its end would count as a second fault.
	 */
	if (is_destroyed(event->client, call->domain)) {
		book_count(book, FAULT_DESTROYED_DOMAIN);
		event->is_wanted = false;
	}
	if (call->op == MARK_DESTROY_DOMAIN) {
		if (domain)
			count_creation(event->client, call->domain, -1);
	} else if (call->op < MARK_ADD_POOL) {
		take_with_text(book, event, payload);
	} else if (event->is_wanted) {
		pools_take(book, event, payload);
	}
}

void book_take(struct mark_book *book, struct mark_client *client, uint32_t thread_id,
	       const struct mark_call *call, const char *payload)
{
	struct mark_event event = { .client = client, .thread_id = thread_id, .call = call };

	book->calls++;
	book->faults.counts[FAULT_NULL_TEXT] += !!(call->flags & MARK_TEXT_IS_NULL);
	book->faults.counts[FAULT_CUT_TEXT] += !!(call->flags & MARK_TEXT_IS_CUT);
	book->faults.counts[FAULT_GUESSED] += !!(call->flags & MARK_IS_GUESSED);
	switch (call->op) {
	case MARK_END:
	case MARK_POP:
		ranges_end(book, &event);
		break;
	case MARK_CREATE_DOMAIN:
	case MARK_DEFINE_TEXT:
		define(book, client, call, payload);
		break;
	case MARK_BAD_DESCRIPTOR:
		book_count(book, FAULT_BAD_MEMORY_CALL);
		break;
	default:
		take_in_domain(book, &event, payload);
		break;
	}
}
