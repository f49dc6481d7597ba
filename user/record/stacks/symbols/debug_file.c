#include "record/stacks/symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <string.h>
#include <zlib.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define MAX_EMBEDDED_BYTES (256U << 20)

static const char *debug_link(const struct debug_query *query, GElf_Word *checksum)
{
	return query->file ? dwelf_elf_gnu_debuglink(query->file->elf, checksum) : NULL;
}

static void add_candidates_in(GPtrArray *paths, const char *dir, const struct debug_query *query)
{
	g_autofree char *name = g_path_get_basename(query->path);
	g_autofree char *home = g_path_get_dirname(query->path);
	const char *id = query->build_id;
	GElf_Word checksum;
	const char *link = debug_link(query, &checksum);

	if (id && strlen(id) > 2) {
		g_ptr_array_add(paths,
				g_strdup_printf("%s/.build-id/%.2s/%s.debug", dir, id, id + 2));
		g_ptr_array_add(paths, g_build_filename(dir, id, "debuginfo", NULL));
	}
	if (link) {
		g_ptr_array_add(paths, g_build_filename(dir, home, link, NULL));
		g_ptr_array_add(paths, g_build_filename(dir, link, NULL));
	}
	g_ptr_array_add(paths, g_strconcat(dir, "/", name, ".debug", NULL));
	g_ptr_array_add(paths, g_strconcat(dir, "/", query->path, ".debug", NULL));
	g_ptr_array_add(paths, g_build_filename(dir, name, NULL));
	g_ptr_array_add(paths, g_build_filename(dir, query->path, NULL));
}

char **debug_file_candidates(const struct debug_query *query)
{
	g_auto(GStrv) dirs = g_strsplit(query->symbol_path ?: "", ":", -1);
	g_autofree char *home = g_path_get_dirname(query->path);
	GPtrArray *paths = g_ptr_array_new();
	GElf_Word checksum;
	const char *link = debug_link(query, &checksum);

	for (char **dir = dirs; *dir; dir++)
		if (**dir)
			add_candidates_in(paths, *dir, query);
	if (!query->only_symbol_path)
		add_candidates_in(paths, SYSTEM_DEBUG_DIR, query);
	if (link) {
		g_ptr_array_add(paths, g_build_filename(home, link, NULL));
		g_ptr_array_add(paths, g_build_filename(home, ".debug", link, NULL));
	}
	g_ptr_array_add(paths, NULL);
	return (char **)g_ptr_array_free(paths, false);
}

bool debug_file_has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info", NULL) ||
	       elf_file_section(file, ".zdebug_info", NULL);
}

bool debug_file_matches(const struct debug_query *query, const struct elf_file *candidate)
{
	g_autofree char *id = NULL;
	GElf_Word checksum;

	if (!candidate ||
	    !(debug_file_has_dwarf(candidate) || elf_file_section(candidate, ".symtab", NULL)))
		return false;
	id = elf_file_build_id(candidate);
	if (query->build_id)
		return !g_strcmp0(id, query->build_id);
	return debug_link(query, &checksum) &&
	       crc32_z(0, candidate->bytes, candidate->size) == checksum;
}

/* A debug link's name is not recorded, and a library's file has a longer one than its soname. */
static struct elf_file *find_under_any_name(const struct debug_query *query)
{
	g_auto(GStrv) dirs = g_strsplit(query->symbol_path, ":", -1);

	for (char **dir = dirs; *dir; dir++) {
		g_autoptr(GDir) listing = **dir ? g_dir_open(*dir, 0, NULL) : NULL;
		const char *name;

		while (listing && (name = g_dir_read_name(listing))) {
			g_autofree char *path = g_build_filename(*dir, name, NULL);
			struct elf_file *candidate = elf_file_open(path);

			if (debug_file_matches(query, candidate))
				return candidate;
			elf_file_close(candidate);
		}
	}
	return NULL;
}

struct elf_file *debug_file_find(const struct debug_query *query)
{
	g_auto(GStrv) paths = debug_file_candidates(query);

	for (char **path = paths; *path; path++) {
		struct elf_file *candidate = elf_file_open(*path);

		if (debug_file_matches(query, candidate))
			return candidate;
		elf_file_close(candidate);
	}
	return query->build_id && query->symbol_path ? find_under_any_name(query) : NULL;
}

struct elf_file *debug_file_embedded(const struct elf_file *file)
{
	Elf_Data *data = elf_rawdata(elf_file_section(file, ".gnu_debugdata", NULL), NULL);

	if (!data || !data->d_buf)
		return NULL;
	for (size_t room = 16 * data->d_size + 4096; room <= MAX_EMBEDDED_BYTES; room *= 4) {
		g_autofree uint8_t *bytes = g_malloc(room);
		uint64_t memory_limit = MAX_EMBEDDED_BYTES;
		size_t taken = 0, size = 0;
		lzma_ret result =
			lzma_stream_buffer_decode(&memory_limit, 0, NULL, data->d_buf, &taken,
						  data->d_size, bytes, &size, room);

		if (result == LZMA_OK)
			return elf_file_of_bytes(bytes, size);
		if (result != LZMA_BUF_ERROR)
			break;
	}
	return NULL;
}
