/* The function table that Go's runtime keeps even in a stripped binary. Go 1.18 and later. */
#pragma once

#include "record/stacks/symbols/cursor.h"
#include "record/stacks/symbols/elf_file.h"

struct go_table;

struct go_function {
	struct address_range range;
	const char *name;
	bool is_first_frame; /* of a goroutine or a thread */
	bool switches_stacks;
	uint32_t frame_sizes, files, lines, unit;
};

/* Goes through one of a function's tables: `value` holds for the addresses in `range`. */
struct go_values {
	struct cursor cursor;
	unsigned int quantum;
	struct address_range range;
	int64_t value;
	bool started;
};

/* NULL if the file has none. The file must stay open. Free it with g_free. */
struct go_table *go_table_open(const struct elf_file *file);

struct address_range go_table_extent(const struct go_table *table);
bool go_table_function(const struct go_table *table, uint64_t address,
		       struct go_function *function);

/* The first of that name. */
bool go_table_find(const struct go_table *table, const char *name, struct go_function *function);

struct go_values go_values_begin(const struct go_table *table, const struct go_function *function,
				 uint32_t which);
bool go_values_next(struct go_values *values);

/* Adds to an array of source_frame, if the address is in Go code. */
void go_table_frames(const struct go_table *table, uint64_t address, GArray *frames);
