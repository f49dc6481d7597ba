/* Writes the rows of model/schema/20-stacks.sql. */
#pragma once

#include <glib.h>

#include "session/writer.h"

void record_module(struct session_writer *writer, int64_t id, const char *path,
		   const char *build_id, bool is_kernel);
void record_location(struct session_writer *writer, int64_t id, int64_t module_id,
		     uint64_t address);
/* `frames` is an array of source_frame. */
void record_symbols(struct session_writer *writer, int64_t location_id, const GArray *frames);
/* The only symbol of a location. */
void record_function(struct session_writer *writer, int64_t location_id, const char *function);
/* `locations` is an array of uint32_t. */
void record_trace(struct session_writer *writer, int64_t id, const char *status, size_t depth,
		  const GArray *locations);
void record_variable(struct session_writer *writer, int64_t process_id, int64_t address,
		     const char *name);
