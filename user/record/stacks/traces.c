#include "record/stacks/traces.h"

#include <string.h>

#include "record/stacks/preload.h"
#include "record/stacks/records.h"

struct trace {
	struct traces *traces;
	int64_t id;
	unsigned int references;
	uint32_t segment; /* where it was last defined */
	guint hash;
	uint8_t outcome;
	bool from_hook;
	bool has_generated_code;
	uint16_t kernel_count, user_count;
	union {
		uint64_t address; /* within the instruction */
		struct location *location;
	} frames[]; /* the kernel's, then the user's */
};

struct traces {
	const struct stacks_setup *setup;
	struct locations *locations;
	GHashTable *all;
	size_t bytes;
	int64_t last_id;

	struct module *kernel;
	const struct kernel_symbols *kernel_symbols; /* NULL until they have been read */
	GPtrArray *waiting;			     /* references to traces that need them */
};

static size_t frame_bytes(const struct trace *trace)
{
	return ((size_t)trace->kernel_count + trace->user_count) * sizeof(trace->frames[0]);
}

static guint hash_trace(const void *trace)
{
	return ((const struct trace *)trace)->hash;
}

static gboolean traces_equal(const void *left, const void *right)
{
	const struct trace *a = left, *b = right;

	return a->outcome == b->outcome && a->from_hook == b->from_hook &&
	       a->kernel_count == b->kernel_count && a->user_count == b->user_count &&
	       !memcmp(a->frames, b->frames, frame_bytes(a));
}

static void free_trace(void *data)
{
	struct trace *trace = data;

	for (size_t i = 0; i < trace->user_count; i++)
		locations_release(trace->traces->locations,
				  trace->frames[trace->kernel_count + i].location);
	g_free(trace);
}

struct traces *traces_new(const struct stacks_setup *setup, struct locations *locations)
{
	struct traces *traces = g_new0(struct traces, 1);

	traces->setup = setup;
	traces->locations = locations;
	traces->all = g_hash_table_new_full(hash_trace, traces_equal, free_trace, NULL);
	traces->kernel = module_new(MODULE_KERNEL, "[kernel]");
	traces->waiting = g_ptr_array_new_with_free_func((GDestroyNotify)trace_release);
	return traces;
}

void traces_free(struct traces *traces)
{
	g_ptr_array_unref(traces->waiting);
	g_hash_table_unref(traces->all);
	module_unref(traces->kernel);
	g_free(traces);
}

/*
 * Drops the frames of the tracing itself. The kernel has no lines here, so each other frame
 * becomes its function's start, or 0 if that is not known; a run of those is one frame.
 */
static size_t simplify(const struct kernel_symbols *symbols, uint64_t *addresses, size_t count,
		       bool from_hook)
{
	size_t kept = 0;

	for (size_t i = from_hook ? kernel_symbols_count_hook_frames(symbols, addresses, count) : 0;
	     i < count; i++) {
		const struct elf_symbol *symbol = kernel_symbols_find(symbols, addresses[i]);

		if (symbol || !kept || addresses[kept - 1])
			addresses[kept++] = symbol ? symbol->range.start : 0;
	}
	return kept;
}

static struct trace *assemble(struct traces *traces, const struct trace_parts *parts)
{
	size_t count = MIN(parts->kernel_count, STACK_MAX_KERNEL_FRAMES);
	struct trace *trace =
		g_malloc0(sizeof(*trace) + (count + parts->user->len) * sizeof(trace->frames[0]));

	trace->traces = traces;
	trace->outcome = parts->outcome;
	trace->from_hook = parts->from_hook && count;
	for (size_t i = 0; i < count; i++)
		trace->frames[i].address = parts->kernel[i] - (i || parts->from_hook);
	if (traces->kernel_symbols) {
		count = simplify(traces->kernel_symbols, &trace->frames[0].address, count,
				 trace->from_hook);
		trace->from_hook = false;
	}
	trace->kernel_count = count;
	trace->user_count = parts->user->len;
	for (size_t i = 0; i < parts->user->len; i++) {
		struct location *location = parts->user->pdata[i];

		trace->frames[count + i].location = location;
		trace->has_generated_code |= location->module->kind == MODULE_JIT;
	}
	return trace;
}

static struct trace *intern(struct traces *traces, struct trace *trace)
{
	struct trace *known;
	uint64_t hash = 0;

	for (size_t i = 0; i < (size_t)trace->kernel_count + trace->user_count; i++)
		hash = (hash + (hash >> 32) + trace->frames[i].address) * 0x9e3779b97f4a7c15ULL;
	trace->hash = hash >> 32;
	known = g_hash_table_lookup(traces->all, trace);
	if (known) {
		free_trace(trace);
		trace = known;
	} else {
		g_hash_table_add(traces->all, trace);
		traces->bytes += sizeof(*trace) + frame_bytes(trace);
	}
	trace->references++;
	return trace;
}

struct trace *traces_intern(struct traces *traces, const struct trace_parts *parts)
{
	return intern(traces, assemble(traces, parts));
}

static bool is_outdated(const struct trace *trace)
{
	for (size_t i = 0; trace->has_generated_code && i < trace->user_count; i++) {
		if (location_is_outdated(trace->frames[trace->kernel_count + i].location))
			return true;
	}
	return false;
}

struct trace *trace_renew(struct trace *trace)
{
	struct trace *renewed;

	if (!is_outdated(trace))
		return NULL;
	renewed = g_memdup2(trace, sizeof(*trace) + frame_bytes(trace));
	renewed->id = renewed->references = renewed->segment = 0;
	for (size_t i = trace->kernel_count; i < (size_t)trace->kernel_count + trace->user_count;
	     i++) {
		const struct location *old = trace->frames[i].location;

		renewed->frames[i].location =
			locations_get(trace->traces->locations, old->module, old->address);
	}
	return intern(trace->traces, renewed);
}

void trace_release(struct trace *trace)
{
	if (--trace->references)
		return;
	trace->traces->bytes -= sizeof(*trace) + frame_bytes(trace);
	g_hash_table_remove(trace->traces->all, trace);
}

size_t traces_bytes(const struct traces *traces)
{
	return traces->bytes;
}

/* The kernel's functions are few, so their locations are never released. */
static uint32_t define_kernel_frame(struct traces *traces, uint64_t address)
{
	const struct elf_symbol *symbol = kernel_symbols_find(traces->kernel_symbols, address);
	uint64_t offset =
		symbol ? address - kernel_symbols_base(traces->kernel_symbols) : UINT64_MAX;
	struct location *location =
		locations_get_named(traces->locations, traces->kernel, offset,
				    symbol ? symbol->name : traces->kernel->path, NULL, 0);

	location->references = 1;
	return locations_define(traces->locations, location);
}

static void write_trace(struct trace *trace)
{
	static const char *const statuses[] = { [UNWIND_COMPLETE] = "complete",
						[UNWIND_TRUNCATED] = "truncated",
						[UNWIND_BROKEN] = "broken" };
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
	uint64_t kernel[STACK_MAX_KERNEL_FRAMES];
	struct traces *traces = trace->traces;
	size_t count = trace->kernel_count;
	uint32_t id;

	memcpy(kernel, trace->frames, count * sizeof(kernel[0]));
	count = simplify(traces->kernel_symbols, kernel, count, trace->from_hook);
	for (size_t i = 0; i < count; i++) {
		id = define_kernel_frame(traces, kernel[i]);
		g_array_append_val(ids, id);
	}
	for (size_t i = 0; i < trace->user_count; i++) {
		id = locations_define(traces->locations,
				      trace->frames[trace->kernel_count + i].location);
		g_array_append_val(ids, id);
	}
	record_trace(traces->setup->writer, trace->id, statuses[trace->outcome], trace->user_count,
		     ids);
}

static bool have_kernel_symbols(struct traces *traces, bool wait)
{
	if (!traces->kernel_symbols)
		traces->kernel_symbols = preload_kernel(traces->setup->preload, wait);
	return traces->kernel_symbols;
}

int64_t trace_define(struct trace *trace)
{
	struct traces *traces = trace->traces;
	uint32_t segment = session_segment(traces->setup->writer);

	if (trace->segment == segment)
		return trace->id;
	trace->segment = segment;
	if (!trace->id)
		trace->id = ++traces->last_id;
	if (!trace->kernel_count || have_kernel_symbols(traces, false)) {
		write_trace(trace);
		return trace->id;
	}
	/* The user's frames can be looked up meanwhile. */
	for (size_t i = 0; i < trace->user_count; i++)
		locations_define(traces->locations,
				 trace->frames[trace->kernel_count + i].location);
	trace->references++;
	g_ptr_array_add(traces->waiting, trace);
	return trace->id;
}

void traces_flush(struct traces *traces, bool all)
{
	if (!traces->waiting->len || !have_kernel_symbols(traces, all))
		return;
	for (size_t i = 0; i < traces->waiting->len; i++)
		write_trace(traces->waiting->pdata[i]);
	g_ptr_array_set_size(traces->waiting, 0);
}
