#include "record/stacks/moved_code.h"

#include <unistd.h>

/* Between the code and the module's other parts there may be a gap, and more moved code. */
#define MAX_NEIGHBOURS 3

static void add_listed(const struct code_mapping *mapping, bool is_code, void *context)
{
	struct listing *listing = context;
	struct listed_mapping listed = { *mapping, is_code };

	listed.mapping.path = g_string_chunk_insert_const(listing->paths, mapping->path);
	g_array_append_val(listing->mappings, listed);
}

struct listing listing_read(int fd)
{
	struct listing listing = { g_array_new(false, false, sizeof(struct listed_mapping)),
				   g_string_chunk_new(4096) };

	procfs_each_mapping(fd, add_listed, &listing);
	return listing;
}

void listing_clear(struct listing *listing)
{
	g_array_unref(listing->mappings);
	g_string_chunk_free(listing->paths);
}

/* Segments may share a page of the file, so each that the neighbour could be is tried. */
static bool try_neighbour(struct modules *modules, const struct lineage *lineage,
			  const struct code_mapping *neighbour, struct mapping *added)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	struct module *module = modules_open_file(modules, lineage, neighbour);
	const struct elf_file *file = module ? module->file : NULL;

	for (size_t i = 0; file && i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		const uint64_t bias = neighbour->start - neighbour->file_offset +
				      segment->p_offset - segment->p_vaddr;

		if (segment->p_type == PT_LOAD &&
		    segment->p_offset < neighbour->file_offset + page &&
		    neighbour->file_offset < segment->p_offset + segment->p_filesz &&
		    module_spans(module, bias, added->range)) {
			added->module = module_ref(module);
			added->bias = bias;
			return true;
		}
	}
	return false;
}

static int compare_starts(const void *left, const void *right)
{
	const struct code_mapping *a = left, *b = right;

	return (a->start >= b->end) - (b->start >= a->end);
}

bool moved_code_find(struct modules *modules, const struct lineage *lineage,
		     const struct listing *listing, struct mapping *added)
{
	const struct code_mapping wanted = { .start = added->range.start,
					     .end = added->range.start + 1 };
	guint index;

	if (!g_array_binary_search(listing->mappings, &wanted, compare_starts, &index))
		return false;
	for (int step = -1; step <= 1; step += 2) {
		for (int distance = 1; distance <= MAX_NEIGHBOURS; distance++) {
			const guint at = index + (guint)(step * distance);

			if (at < listing->mappings->len &&
			    try_neighbour(
				    modules, lineage,
				    &g_array_index(listing->mappings, struct listed_mapping, at)
					     .mapping,
				    added))
				return true;
		}
	}
	return false;
}
