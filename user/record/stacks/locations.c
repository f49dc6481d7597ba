#include "record/stacks/locations.h"

#include "record/stacks/records.h"
#include "record/stacks/symbolizer.h"
#include "record/stacks/symbols/names.h"

struct locations {
	struct session_writer *writer;
	struct symbolizer *symbolizer;
	GHashTable *all;
	GPtrArray *unnamed; /* generated code, for which a perf map may yet have a line */
	uint32_t last_id;
	int64_t last_module_id;
};

static guint hash_location(const void *key)
{
	const struct location *location = key;

	return (location->address + location->serial + (uintptr_t)location->module) *
		       0x9e3779b97f4a7c15ULL >>
	       32;
}

static gboolean locations_equal(const void *left, const void *right)
{
	const struct location *a = left, *b = right;

	return a->module == b->module && a->address == b->address && a->serial == b->serial;
}

static void free_location(void *data)
{
	struct location *location = data;

	if (location->frames)
		g_array_unref(location->frames);
	module_unref(location->module);
	g_free(location);
}

struct locations *locations_new(struct session_writer *writer)
{
	struct locations *locations = g_new0(struct locations, 1);

	locations->writer = writer;
	locations->symbolizer = symbolizer_new();
	locations->all = g_hash_table_new_full(hash_location, locations_equal, free_location, NULL);
	locations->unnamed = g_ptr_array_new();
	return locations;
}

void locations_free(struct locations *locations)
{
	for (struct symbol_job *job; (job = symbolizer_take(locations->symbolizer, true));) {
		if (job->question == ASK_VARIABLE)
			module_unref(job->module);
		symbol_job_free(job);
	}
	symbolizer_free(locations->symbolizer);
	g_ptr_array_unref(locations->unnamed);
	g_hash_table_unref(locations->all);
	g_free(locations);
}

static const struct jit_function *generated_function(const struct module *module, uint64_t address)
{
	return module->perf_map ? perf_map_find(module->perf_map, address) : NULL;
}

static void give_name(struct location *location, const char *function, const char *file, int line)
{
	location->frames = source_frames_new();
	source_frames_add(location->frames, g_strdup(function), file, line);
}

struct location *locations_get(struct locations *locations, struct module *module, uint64_t address)
{
	const struct jit_function *generated = generated_function(module, address);
	const struct location wanted = { module, address,
					 .serial = generated ? generated->serial : 0 };
	struct location *location = g_hash_table_lookup(locations->all, &wanted);

	if (!location) {
		location = g_memdup2(&wanted, sizeof(wanted));
		module_ref(module);
		if (generated)
			give_name(location, generated->name, NULL, 0);
		g_hash_table_add(locations->all, location);
	}
	location->references++;
	return location;
}

struct location *locations_get_named(struct locations *locations, struct module *module,
				     uint64_t address, const char *function, const char *file,
				     int line)
{
	struct location *location = locations_get(locations, module, address);

	if (!location->frames)
		give_name(location, function, file, line);
	return location;
}

void locations_release(struct locations *locations, struct location *location)
{
	if (!--location->references)
		g_hash_table_remove(locations->all, location);
}

bool location_is_outdated(const struct location *location)
{
	const struct jit_function *function =
		generated_function(location->module, location->address);

	return location->serial != (function ? function->serial : 0);
}

/* The job takes over a reference. */
static void ask_for_name(struct locations *locations, struct location *location)
{
	const struct symbol_job job = { .question = ASK_FRAMES,
					.module = location->module,
					.address = location->address,
					.owner = location };

	symbolizer_ask(locations->symbolizer, &job);
}

static int64_t define_module(struct locations *locations, struct module *module, uint32_t segment)
{
	if (!module->id)
		module->id = ++locations->last_module_id;
	if (module->segment != segment)
		record_module(locations->writer, module->id, module->path, module->build_id,
			      module->kind == MODULE_KERNEL);
	module->segment = segment;
	return module->id;
}

uint32_t locations_define(struct locations *locations, struct location *location)
{
	uint32_t segment = session_segment(locations->writer);
	enum module_kind kind = location->module->kind;

	if (location->segment == segment)
		return location->id;
	location->segment = segment;
	if (!location->id)
		location->id = ++locations->last_id;
	record_location(locations->writer, location->id,
			define_module(locations, location->module, segment),
			kind == MODULE_SCRIPT ? 0 : location->address);
	if (location->frames) {
		record_symbols(locations->writer, location->id, location->frames);
		return location->id;
	}
	location->references++;
	if (kind == MODULE_JIT) {
		record_function(locations->writer, location->id, location->module->path);
		g_ptr_array_add(locations->unnamed, location);
	} else {
		ask_for_name(locations, location);
	}
	return location->id;
}

void locations_name_variable(struct locations *locations, struct module *module, uint64_t address,
			     int64_t process_id, uint64_t process_address)
{
	const struct symbol_job job = { .question = ASK_VARIABLE,
					.module = module_ref(module),
					.address = address,
					.process_id = process_id,
					.process_address = (int64_t)process_address };

	symbolizer_ask(locations->symbolizer, &job);
}

static void take_frames(struct locations *locations, struct symbol_job *job)
{
	struct location *location = job->owner;

	record_symbols(locations->writer, location->id, job->frames);
	locations_release(locations, location);
}

static void take_answers(struct locations *locations, bool wait)
{
	for (struct symbol_job *job; (job = symbolizer_take(locations->symbolizer, wait));) {
		if (job->question == ASK_FRAMES) {
			take_frames(locations, job);
		} else {
			if (job->variable)
				record_variable(locations->writer, job->process_id,
						job->process_address, job->variable);
			module_unref(job->module);
		}
		symbol_job_free(job);
	}
}

void locations_name_generated(struct locations *locations)
{
	for (size_t i = locations->unnamed->len; i--;) {
		struct location *location = locations->unnamed->pdata[i];
		const struct jit_function *function =
			generated_function(location->module, location->address);

		if (function)
			record_function(locations->writer, location->id, function->name);
		else if (!location->module->has_ended)
			continue;
		locations_release(locations, location);
		g_ptr_array_remove_index_fast(locations->unnamed, i);
	}
}

void locations_flush(struct locations *locations, bool all)
{
	take_answers(locations, all);
	locations_name_generated(locations);
}
