#include "record/stacks/unwind/table.h"

#include "record/stacks/unwind/gaps.h"

#define MAX_CODE_BYTES (1ULL << 32)

struct unwind_table {
	struct address_range extent;
	struct rules *rules;
	struct cfi *cfi;
	struct gaps *gaps;
	GArray **chunks;
};

struct address_range unwind_table_extent(const struct elf_file *file)
{
	struct address_range code = elf_file_extent(file, PF_X);

	if (!elf_file_is_native(file) || code.end - code.start > MAX_CODE_BYTES ||
	    code.end > INT64_MAX)
		return (struct address_range){ 0 };
	return (struct address_range){ code.start & ~(UNWIND_CHUNK_BYTES - 1),
				       (code.end + UNWIND_CHUNK_BYTES - 1) &
					       ~(UNWIND_CHUNK_BYTES - 1) };
}

static size_t chunk_index(const struct unwind_table *table, uint64_t address)
{
	return (address - table->extent.start) >> UNWIND_CHUNK_BITS;
}

struct unwind_table *unwind_table_new(const struct elf_file *file, struct rules *rules)
{
	struct unwind_table *table = g_new0(struct unwind_table, 1);

	table->extent = unwind_table_extent(file);
	table->rules = rules;
	table->cfi = cfi_open(file);
	table->gaps = gaps_new(file, table->cfi);
	table->chunks = g_new0(GArray *, chunk_index(table, table->extent.end));
	return table;
}

void unwind_table_free(struct unwind_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < chunk_index(table, table->extent.end); i++)
		if (table->chunks[i])
			g_array_unref(table->chunks[i]);
	g_free(table->chunks);
	gaps_free(table->gaps);
	cfi_close(table->cfi);
	g_free(table);
}

static GArray *compile_chunk(struct unwind_table *table, uint64_t start)
{
	GArray *rows = g_array_new(false, false, sizeof(struct unwind_row));
	int last = -1;

	for (uint64_t address = start, end; address < start + UNWIND_CHUNK_BYTES; address = end) {
		struct unwind_row row = { .offset = (uint16_t)(address - start) };
		struct unwind_rule rule;

		if (cfi_rule_at(table->cfi, address, &rule, &end))
			gaps_correct(table->gaps, address, &rule, &end);
		else
			rule = gaps_rule_at(table->gaps, address, &end);
		row.rule = rules_intern(table->rules, &rule);
		if (row.rule != last)
			g_array_append_val(rows, row);
		last = row.rule;
	}
	return rows;
}

const GArray *unwind_table_chunk(struct unwind_table *table, uint64_t address)
{
	GArray **chunk = &table->chunks[chunk_index(table, address)];

	if (!*chunk)
		*chunk = compile_chunk(table, address & ~(UNWIND_CHUNK_BYTES - 1));
	return *chunk;
}

const struct unwind_rule *unwind_table_rule(struct unwind_table *table, uint64_t address)
{
	const struct unwind_row *rows;
	const GArray *chunk;
	size_t low = 0, high;

	if (!range_has(&table->extent, address))
		return rules_get(table->rules, RULE_ID_NONE);
	chunk = unwind_table_chunk(table, address);
	rows = (const struct unwind_row *)chunk->data;
	for (high = chunk->len; high - low > 1;) {
		size_t middle = (low + high) / 2;

		if (rows[middle].offset <= address % UNWIND_CHUNK_BYTES)
			low = middle;
		else
			high = middle;
	}
	return rules_get(table->rules, rows[low].rule);
}

struct cfi *unwind_table_cfi(const struct unwind_table *table)
{
	return table->cfi;
}
