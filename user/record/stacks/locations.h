/* The places in code that stacks go through. Each is named once for each segment that uses it. */
#pragma once

#include "record/stacks/modules.h"

struct location {
	struct module *module;
	uint64_t address;
	uint64_t serial; /* of the generated function that was there; else 0 */
	unsigned int references;
	uint32_t id;
	uint32_t segment; /* where it was last defined */
	GArray *frames;	  /* source_frame, if it came with its name */
};

struct locations;

struct locations *locations_new(struct session_writer *writer);
/* Writes nothing more. */
void locations_free(struct locations *locations);

/*
 * Each returns a new reference. A file's module has its `symbols`. Generated code is whatever its
 * perf map has there now.
 */
struct location *locations_get(struct locations *locations, struct module *module,
			       uint64_t address);
struct location *locations_get_named(struct locations *locations, struct module *module,
				     uint64_t address, const char *function, const char *file,
				     int line);
void locations_release(struct locations *locations, struct location *location);

/* Whether other generated code has come to be there. */
bool location_is_outdated(const struct location *location);

/* Defines it in the current segment, and returns its id. Its symbols may follow later. */
uint32_t locations_define(struct locations *locations, struct location *location);

/* Writes a `variable` record later, if the module has a name for the address. */
void locations_name_variable(struct locations *locations, struct module *module, uint64_t address,
			     int64_t process_id, uint64_t process_address);

/* Names the generated code that had no line in its perf map, and now has one. */
void locations_name_generated(struct locations *locations);

/* Writes the answers so far; with `all`, waits for the rest. */
void locations_flush(struct locations *locations, bool all);
