/* The tool's side of NVTX 3. */
#include "record/inject/marks_writer.h"

#define CALLBACKS_EXPORT 1
#define CORE 1
#define DOMAINS 5

#define NOTHING_PUSHED (-1)
#define DEPTH_UNKNOWN (-2)
#define DOMAINS_PUSHED_AT_ONCE 8

enum message_type {
	MESSAGE_ASCII = 1,
	MESSAGE_WIDE,
	MESSAGE_REGISTERED
};

struct attributes {
	uint16_t version, size;
	uint32_t category;
	char colour_and_payload[24];
	int32_t message_type;
	const void *message;
};

struct callbacks_export {
	size_t size;
	int (*get_table)(int module, tool_function ***table, unsigned int *size);
};

EXPORTED int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t id));

/* How deep the thread is in each domain. One with a depth of 0 is free. */
struct nesting {
	uint32_t domain;
	uint32_t depth;
};

THREAD_LOCAL struct nesting nestings[DOMAINS_PUSHED_AT_ONCE];
THREAD_LOCAL uint32_t pushes_beyond; /* that are open in further domains */

static struct mark_call call_in(const void *domain, enum mark_op op, uint64_t id)
{
	return (struct mark_call){
		.op = op, .flags = MARK_FROM_NVTX, .domain = (uintptr_t)domain, .id = id
	};
}

static uint64_t write_attributes(struct mark_call call, const struct attributes *attributes)
{
	if (!attributes || attributes->size < sizeof(*attributes))
		return write_text(call, NULL);
	call.number = attributes->category;
	switch (attributes->message_type) {
	case MESSAGE_ASCII:
		return write_text(call, attributes->message);
	case MESSAGE_WIDE:
		return write_wide_text(call, attributes->message);
	case MESSAGE_REGISTERED:
		call.flags |= MARK_TEXT_IS_HANDLE;
		call.payload_bytes = sizeof(attributes->message);
		return write_call(&call, &attributes->message);
	default:
		return write_text(call, ""); /* NVTX allows an event with no message */
	}
}

static struct nesting *find_nesting(const void *domain)
{
	for (size_t i = 0; i < DOMAINS_PUSHED_AT_ONCE; i++) {
		if (nestings[i].depth && nestings[i].domain == (uint32_t)(uintptr_t)domain)
			return &nestings[i];
	}
	return NULL;
}

/* The depth goes with each push and pop, so that a lost one does not mispair the others. */
static struct mark_call push_call(const void *domain)
{
	struct nesting *nesting = find_nesting(domain);

	for (size_t i = 0; !nesting && !pushes_beyond && i < DOMAINS_PUSHED_AT_ONCE; i++) {
		if (!nestings[i].depth)
			nesting = &nestings[i];
	}
	if (!nesting) {
		pushes_beyond++;
		return call_in(domain, MARK_PUSH, MARK_NO_DEPTH);
	}
	nesting->depth++;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	nesting->domain = (uint32_t)(uintptr_t)domain;
	return call_in(domain, MARK_PUSH, nesting->depth - 1);
}

static int depth_of(const struct mark_call *call)
{
	return call->id == MARK_NO_DEPTH ? DEPTH_UNKNOWN : (int)call->id;
}

static FREQUENT int pop_in(const void *domain)
{
	struct nesting *nesting = find_nesting(domain);
	struct mark_call call =
		call_in(domain, MARK_POP, nesting ? --nesting->depth : MARK_NO_DEPTH);

	write_call(&call, NULL);
	if (nesting)
		return depth_of(&call);
	if (!pushes_beyond)
		return NOTHING_PUSHED;
	pushes_beyond--;
	return DEPTH_UNKNOWN;
}

static FREQUENT int pop(void)
{
	return pop_in(NULL);
}

/* NVTX has each of these for three kinds of message. */
#define DEFINE_EVENT_CALLS(suffix, type, write)                      \
	static FREQUENT void mark_##suffix(const type *message)      \
	{                                                            \
		write(call_in(NULL, MARK_INSTANT, 0), message);      \
	}                                                            \
	static FREQUENT uint64_t start_##suffix(const type *message) \
	{                                                            \
		return write(call_in(NULL, MARK_START, 0), message); \
	}                                                            \
	static FREQUENT int push_##suffix(const type *message)       \
	{                                                            \
		struct mark_call call = push_call(NULL);             \
                                                                     \
		write(call, message);                                \
		return depth_of(&call);                              \
	}

DEFINE_EVENT_CALLS(ex, struct attributes, write_attributes)
DEFINE_EVENT_CALLS(a, char, write_text)
DEFINE_EVENT_CALLS(w, wchar_t, write_wide_text)

/* And each of these for two kinds of text. */
#define DEFINE_NAMING_CALLS(suffix, type, write)                                     \
	static void name_category_in_##suffix(const void *domain, uint32_t category, \
					      const type *name)                      \
	{                                                                            \
		write(call_in(domain, MARK_NAME_CATEGORY, category), name);          \
	}                                                                            \
	static void name_category_##suffix(uint32_t category, const type *name)      \
	{                                                                            \
		name_category_in_##suffix(NULL, category, name);                     \
	}                                                                            \
	static void name_thread_##suffix(uint32_t tid, const type *name)             \
	{                                                                            \
		write(call_in(NULL, MARK_NAME_THREAD, tid), name);                   \
	}                                                                            \
	static void *register_string_##suffix(const void *domain, const type *text)  \
	{                                                                            \
		return (void *)write(call_in(domain, MARK_DEFINE_TEXT, 0), text);    \
	}                                                                            \
	static void *create_domain_##suffix(const type *name)                        \
	{                                                                            \
		return (void *)write(call_in(NULL, MARK_CREATE_DOMAIN, 0), name);    \
	}

DEFINE_NAMING_CALLS(a, char, write_text)
DEFINE_NAMING_CALLS(w, wchar_t, write_wide_text)

static FREQUENT void end(uint64_t id)
{
	write_range_end(id, MARK_FROM_NVTX);
}

static FREQUENT void mark_in(const void *domain, const struct attributes *attributes)
{
	write_attributes(call_in(domain, MARK_INSTANT, 0), attributes);
}

static FREQUENT uint64_t start_in(const void *domain, const struct attributes *attributes)
{
	return write_attributes(call_in(domain, MARK_START, 0), attributes);
}

static FREQUENT void end_in(const void *domain, uint64_t id)
{
	(void)domain;
	end(id);
}

static FREQUENT int push_in(const void *domain, const struct attributes *attributes)
{
	struct mark_call call = push_call(domain);

	write_attributes(call, attributes);
	return depth_of(&call);
}

static void destroy_domain(const void *domain)
{
	struct mark_call call = call_in(domain, MARK_DESTROY_DOMAIN, 0);

	write_call(&call, NULL);
}

static const struct tool_slot slots[] = {
	TOOL_SLOT(CORE, 1, mark_ex),
	TOOL_SLOT(CORE, 2, mark_a),
	TOOL_SLOT(CORE, 3, mark_w),
	TOOL_SLOT(CORE, 4, start_ex),
	TOOL_SLOT(CORE, 5, start_a),
	TOOL_SLOT(CORE, 6, start_w),
	TOOL_SLOT(CORE, 7, end),
	TOOL_SLOT(CORE, 8, push_ex),
	TOOL_SLOT(CORE, 9, push_a),
	TOOL_SLOT(CORE, 10, push_w),
	TOOL_SLOT(CORE, 11, pop),
	TOOL_SLOT(CORE, 12, name_category_a),
	TOOL_SLOT(CORE, 13, name_category_w),
	TOOL_SLOT(CORE, 14, name_thread_a),
	TOOL_SLOT(CORE, 15, name_thread_w),
	TOOL_SLOT(DOMAINS, 1, mark_in),
	TOOL_SLOT(DOMAINS, 2, start_in),
	TOOL_SLOT(DOMAINS, 3, end_in),
	TOOL_SLOT(DOMAINS, 4, push_in),
	TOOL_SLOT(DOMAINS, 5, pop_in),
	TOOL_SLOT(DOMAINS, 8, name_category_in_a),
	TOOL_SLOT(DOMAINS, 9, name_category_in_w),
	TOOL_SLOT(DOMAINS, 10, register_string_a),
	TOOL_SLOT(DOMAINS, 11, register_string_w),
	TOOL_SLOT(DOMAINS, 12, create_domain_a),
	TOOL_SLOT(DOMAINS, 13, create_domain_w),
	TOOL_SLOT(DOMAINS, 14, destroy_domain),
};

/* In NVTX, 0 is failure. */
int InitializeInjectionNvtx2(const void *(*get_export)(uint32_t id))
{
	const struct callbacks_export *callbacks = get_export ? get_export(CALLBACKS_EXPORT) : NULL;

	if (!callbacks || callbacks->size < sizeof(*callbacks) || !writer_is_connected())
		return 0;
	for (size_t i = 0; i < sizeof(slots) / sizeof(*slots); i++) {
		tool_function **table = NULL;
		unsigned int size = 0;

		if (callbacks->get_table(slots[i].group, &table, &size))
			fill_slot(&slots[i], table, size);
	}
	return 1;
}
