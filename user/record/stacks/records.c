#include "record/stacks/records.h"

#include <string.h>

#include "record/stacks/symbols/names.h"

#define DEFINITION(table, ...)                                                      \
	static const struct record_field table##_fields[] = { __VA_ARGS__, { 0 } }; \
	static const struct record_type table##_type = { #table, true, table##_fields }

struct module_row {
	int64_t id;
	const char *name, *path, *build_id;
	int64_t kernel;
};
DEFINITION(module, RECORD_FIELD(module_row, id, FIELD_TIME),
	   RECORD_FIELD(module_row, name, FIELD_TEXT), RECORD_FIELD(module_row, path, FIELD_TEXT),
	   RECORD_FIELD(module_row, build_id, FIELD_TEXT),
	   RECORD_FIELD(module_row, kernel, FIELD_INT));

struct location_row {
	int64_t id, module_id, address;
};
DEFINITION(location, RECORD_FIELD(location_row, id, FIELD_TIME),
	   RECORD_FIELD(location_row, module_id, FIELD_ID),
	   RECORD_FIELD(location_row, address, FIELD_INT));

struct symbol_row {
	int64_t location_id, level;
	const char *function, *file;
	int64_t line, inlined;
	const char *same_code_as;
};
DEFINITION(symbol, RECORD_FIELD(symbol_row, location_id, FIELD_TIME),
	   RECORD_FIELD(symbol_row, level, FIELD_INT),
	   RECORD_FIELD(symbol_row, function, FIELD_TEXT),
	   RECORD_FIELD(symbol_row, file, FIELD_TEXT), RECORD_FIELD(symbol_row, line, FIELD_ID),
	   RECORD_FIELD(symbol_row, inlined, FIELD_INT),
	   RECORD_FIELD(symbol_row, same_code_as, FIELD_TEXT));

struct trace_row {
	int64_t id;
	const char *status;
	int64_t depth;
	struct id_list locations;
};
DEFINITION(trace, RECORD_FIELD(trace_row, id, FIELD_TIME),
	   RECORD_FIELD(trace_row, status, FIELD_TEXT), RECORD_FIELD(trace_row, depth, FIELD_INT),
	   RECORD_FIELD(trace_row, locations, FIELD_LIST));

struct variable_row {
	int64_t process_id, address;
	const char *name;
};
DEFINITION(variable, RECORD_FIELD(variable_row, process_id, FIELD_ID),
	   RECORD_FIELD(variable_row, address, FIELD_INT),
	   RECORD_FIELD(variable_row, name, FIELD_TEXT));

void record_module(struct session_writer *writer, int64_t id, const char *path,
		   const char *build_id, bool is_kernel)
{
	const char *slash = strrchr(path, '/');
	const struct module_row row = { id, slash ? slash + 1 : path, path, build_id, is_kernel };

	session_write(writer, &module_type, &row);
}

void record_location(struct session_writer *writer, int64_t id, int64_t module_id, uint64_t address)
{
	const struct location_row row = { id, module_id, (int64_t)address };

	session_write(writer, &location_type, &row);
}

void record_symbols(struct session_writer *writer, int64_t location_id, const GArray *frames)
{
	for (unsigned int i = 0; i < frames->len; i++) {
		const struct source_frame *frame = &g_array_index(frames, struct source_frame, i);
		const struct symbol_row row = { location_id,	    i,
						frame->function,    frame->file,
						frame->line,	    i + 1 < frames->len,
						frame->same_code_as };

		session_write(writer, &symbol_type, &row);
	}
}

void record_function(struct session_writer *writer, int64_t location_id, const char *function)
{
	const struct symbol_row row = { .location_id = location_id, .function = function };

	session_write(writer, &symbol_type, &row);
}

void record_trace(struct session_writer *writer, int64_t id, const char *status, size_t depth,
		  const GArray *locations)
{
	const struct trace_row row = {
		id, status, (int64_t)depth, { (const uint32_t *)locations->data, locations->len }
	};

	session_write(writer, &trace_type, &row);
}

void record_variable(struct session_writer *writer, int64_t process_id, int64_t address,
		     const char *name)
{
	const struct variable_row row = { process_id, address, name };

	session_write(writer, &variable_type, &row);
}
