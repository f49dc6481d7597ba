#include "record/stacks/symbols/go_table.h"

#include <string.h>

#include "record/stacks/symbols/names.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define MODULE_DATA_TEXT 176
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2

struct go_table {
	const uint8_t *bytes;
	size_t size;
	unsigned int quantum;
	size_t flags_field;
	uint64_t count, text;
	uint64_t names, units, files, values, functions; /* offsets of the parts */
};

static struct cursor cursor_at(const struct go_table *table, uint64_t offset)
{
	return (struct cursor){ table->bytes + MIN(offset, table->size),
				table->bytes + table->size };
}

static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t size)
{
	struct cursor cursor = cursor_at(table, offset);

	return cursor_unsigned(&cursor, size);
}

static const char *string_at(const struct go_table *table, uint64_t offset)
{
	if (offset >= table->size || !memchr(table->bytes + offset, 0, table->size - offset))
		return NULL;
	return (const char *)table->bytes + offset;
}

struct go_search {
	const struct elf_file *file;
	Elf_Data *relocations;
};

/* A position-independent binary may leave a pointer to a relocation. */
static uint64_t pointer_at(const struct go_search *search, uint64_t address)
{
	size_t size;
	const uint8_t *bytes = elf_file_at(search->file, address, &size);
	const uint64_t word =
		bytes ? cursor_unsigned(&(struct cursor){ bytes, bytes + size }, 8) : 0;
	GElf_Rela relocation;

	for (int i = 0; !word && gelf_getrela(search->relocations, i, &relocation); i++)
		if (relocation.r_offset == address)
			return (uint64_t)relocation.r_addend;
	return word;
}

static bool is_table(const struct elf_file *file, uint64_t address)
{
	struct go_table table = { 0 };
	uint64_t magic;

	table.bytes = elf_file_at(file, address, &table.size);
	if (!table.bytes)
		return false;
	magic = number_at(&table, 0, 6);
	return (magic == MAGIC_1_18 || magic == MAGIC_1_20) && number_at(&table, 7, 1) == 8 &&
	       number_at(&table, 8, 8) <= table.size / 8;
}

/* The runtime's own description of the module points to the table, and then to its names. */
static bool is_module_data(const struct go_search *search, uint64_t address, uint64_t first_word)
{
	return is_table(search->file, first_word) &&
	       pointer_at(search, address + 8) == first_word + pointer_at(search, first_word + 32);
}

static uint64_t find_module_data(const struct go_search *search)
{
	GElf_Rela relocation;
	GElf_Shdr header;
	struct cursor words;
	size_t size;

	if (!elf_file_section(search->file, ".go.module", &header) &&
	    !elf_file_section(search->file, ".noptrdata", &header))
		return 0;
	words.at = elf_file_at(search->file, header.sh_addr, &size);
	words.end = words.at ? words.at + MIN(size, header.sh_size) : NULL;
	for (uint64_t address = header.sh_addr; cursor_has_more(&words); address += 8)
		if (is_module_data(search, address, cursor_unsigned(&words, 8)))
			return address;
	for (int i = 0; gelf_getrela(search->relocations, i, &relocation); i++)
		if (relocation.r_offset - header.sh_addr < header.sh_size &&
		    is_module_data(search, relocation.r_offset, (uint64_t)relocation.r_addend))
			return relocation.r_offset;
	return 0;
}

/*
 * An external linker may give the table no section, and from Go 1.26 it lacks the code's address.
 */
struct go_table *go_table_open(const struct elf_file *file)
{
	const struct go_search search = {
		file, elf_getdata(elf_file_section(file, ".rela.dyn", NULL)
					  ?: elf_file_section(file, ".rela", NULL),
				  NULL)
	};
	const uint64_t module_data = find_module_data(&search);
	struct go_table table = { 0 };
	uint64_t magic;

	if (module_data)
		table.bytes = elf_file_at(file, pointer_at(&search, module_data), &table.size);
	if (!table.bytes)
		return NULL;
	magic = number_at(&table, 0, 4);
	table.count = number_at(&table, 8, 8);
	table.quantum = number_at(&table, 6, 1);
	table.flags_field = magic == MAGIC_1_18 ? 37 : 41;
	table.text = pointer_at(&search, module_data + MODULE_DATA_TEXT);
	table.names = number_at(&table, 32, 8);
	table.units = number_at(&table, 40, 8);
	table.files = number_at(&table, 48, 8);
	table.values = number_at(&table, 56, 8);
	table.functions = number_at(&table, 64, 8);
	return g_memdup2(&table, sizeof(table));
}

static uint64_t function_start(const struct go_table *table, uint64_t index)
{
	return table->text + number_at(table, table->functions + 8 * index, 4);
}

struct address_range go_table_extent(const struct go_table *table)
{
	return (struct address_range){ function_start(table, 0),
				       function_start(table, table->count) };
}

bool go_table_function(const struct go_table *table, uint64_t address, struct go_function *function)
{
	uint64_t low = 0, high = table->count, record, flags;

	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;

		if (function_start(table, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	record = table->functions + number_at(table, table->functions + 8 * low + 4, 4);
	flags = number_at(table, record + table->flags_field, 1);
	*function = (struct go_function){
		.range = { function_start(table, low), function_start(table, low + 1) },
		.name = string_at(table, table->names + number_at(table, record + 4, 4)),
		.is_first_frame = flags & FLAG_TOP_FRAME,
		.switches_stacks = flags & FLAG_WRITES_SP,
		.frame_sizes = number_at(table, record + 16, 4),
		.files = number_at(table, record + 20, 4),
		.lines = number_at(table, record + 24, 4),
		.unit = number_at(table, record + 32, 4),
	};
	return function->name && range_has(&function->range, address);
}

bool go_table_find(const struct go_table *table, const char *name, struct go_function *function)
{
	for (uint64_t i = 0; i < table->count; i++) {
		const uint64_t record =
			table->functions + number_at(table, table->functions + 8 * i + 4, 4);

		if (!g_strcmp0(string_at(table, table->names + number_at(table, record + 4, 4)),
			       name))
			return go_table_function(table, function_start(table, i), function);
	}
	return false;
}

struct go_values go_values_begin(const struct go_table *table, const struct go_function *function,
				 uint32_t which)
{
	return (struct go_values){
		.cursor = cursor_at(table, which ? table->values + which : table->size),
		.quantum = table->quantum,
		.range.end = function->range.start,
		.value = -1,
	};
}

/* Each entry is a change of value, zig-zag encoded, and the length of code that it holds for. */
bool go_values_next(struct go_values *values)
{
	uint32_t change;

	if (!cursor_has_more(&values->cursor))
		return false;
	change = cursor_leb128(&values->cursor);
	if (!change && values->started)
		return false;
	values->started = true;
	values->value += change & 1 ? ~(int64_t)(change >> 1) : change >> 1;
	values->range.start = values->range.end;
	values->range.end += cursor_leb128(&values->cursor) * values->quantum;
	return true;
}

static int64_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t which, uint64_t address)
{
	struct go_values values = go_values_begin(table, function, which);

	while (go_values_next(&values))
		if (range_has(&values.range, address))
			return values.value;
	return -1;
}

void go_table_frames(const struct go_table *table, uint64_t address, GArray *frames)
{
	struct go_function function;
	const char *path = NULL;
	int64_t file, line;

	if (!go_table_function(table, address, &function))
		return;
	file = value_at(table, &function, function.files, address);
	line = value_at(table, &function, function.lines, address);
	if (file >= 0) {
		uint64_t entry = table->units + 4 * (function.unit + (uint64_t)file);

		path = string_at(table, table->files + number_at(table, entry, 4));
	}
	source_frames_add(frames, g_strdup(function.name), path, (int)MAX(line, 0));
}
