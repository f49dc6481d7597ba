#include "record/stacks/modules.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "record/stacks/preload.h"
#include "record/stacks/symbols/debug_file.h"
#include "record/stacks/symbols/embedded_image.h"

#define MAX_IDLE_MODULES 256
/*
 * A compiler that writes its code through a file maps it very often, and never has an image there.
 */
#define MAX_FAILED_SEARCHES 8
#define HUGE_PAGE_BYTES (2 << 20)
/* A module up to this size is compiled whole, to save the hand-overs of its other chunks. */
#define EAGER_CODE_BYTES (2 << 20)

struct modules {
	const struct stacks_setup *setup;
	struct rules *rules;
	struct kernel_tables *tables;
	GHashTable *by_file;
	size_t trimmed_size;
};

struct module *module_new(enum module_kind kind, const char *path)
{
	struct module *module = g_new0(struct module, 1);

	module->references = 1;
	module->kind = kind;
	module->path = g_strdup(path);
	module->first_chunk = kind == MODULE_JIT ? CHUNK_JIT_CODE : CHUNK_UNKNOWN_CODE;
	return module;
}

struct module *module_ref(struct module *module)
{
	module->references++;
	return module;
}

void module_unref(struct module *module)
{
	if (!module || --module->references)
		return;
	module_symbols_free(module->symbols);
	perf_map_free(module->perf_map);
	unwind_table_free(module->table);
	elf_file_close(module->file);
	g_free(module->interpreter);
	g_free(module->build_id);
	g_free(module->path);
	g_free(module);
}

struct modules *modules_new(const struct stacks_setup *setup, struct rules *rules,
			    struct kernel_tables *tables)
{
	struct modules *modules = g_new0(struct modules, 1);

	modules->setup = setup;
	modules->rules = rules;
	modules->tables = tables;
	modules->by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						 (GDestroyNotify)module_unref);
	return modules;
}

void modules_free(struct modules *modules)
{
	g_hash_table_unref(modules->by_file);
	g_free(modules);
}

/* Every 64-bit process has the same vDSO, so use our own. */
static struct elf_file *open_vdso(const struct code_mapping *mapping)
{
	const Elf64_Ehdr *own = GSIZE_TO_POINTER(getauxval(AT_SYSINFO_EHDR));

	if (!own || mapping->end <= UINT32_MAX)
		return NULL;
	return elf_file_of_bytes(own, own->e_shoff + (size_t)own->e_shnum * own->e_shentsize);
}

/*
 * The guard is a word of the mapped file by which the kernel sees that it is still there: the start
 * of the build ID, or else the offset of the section headers.
 */
static void choose_guard(struct module *module)
{
	const struct elf_file *file = module->file;
	size_t offset = offsetof(Elf64_Ehdr, e_shoff);
	GElf_Shdr note;

	/* A program is never unloaded, nor is the C library, which can be run too. */
	if (file->header.e_type != ET_DYN || elf_file_segment(file, PT_INTERP) ||
	    module->path[0] == '[')
		return;
	if (elf_file_section(file, ".note.gnu.build-id", &note) && note.sh_size >= 24)
		offset = note.sh_offset + 16;
	for (size_t i = 0; i < file->segment_count && offset < file->size - 8; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			module->guard_address = segment->p_vaddr + offset - segment->p_offset;
			memcpy(&module->guard, file->bytes + offset, sizeof(module->guard));
		}
	}
}

static void find_interpreter(struct modules *modules, struct module *module)
{
	for (int kind = INTERPRETER_NONE + 1; kind < INTERPRETER_KINDS; kind++) {
		const struct interpreter_type *type = interpreter_types[kind];
		struct interpreter found = { .kind = kind };
		g_autofree char *refusal = NULL;

		if (type->find(module->file, module->path, &found, &refusal)) {
			module->interpreter = g_memdup2(&found, sizeof(found));
			return;
		}
		if (refusal)
			session_count_loss(modules->setup->writer, type->loss, 1, refusal);
	}
}

static void read_file(struct modules *modules, struct module *module)
{
	size_t chunks;

	module->kind = MODULE_FILE;
	fstat(module->file->fd, &module->status);
	module->build_id = elf_file_build_id(module->file);
	module->extent = unwind_table_extent(module->file);
	module->data = elf_file_extent(module->file, PF_W);
	chunks = (module->extent.end - module->extent.start) >> UNWIND_CHUNK_BITS;
	if (modules->tables && chunks)
		module->first_chunk = kernel_tables_reserve(modules->tables, chunks);
	if (!elf_file_is_native(module->file))
		session_count_loss(
			modules->setup->writer, "32_bit_code", 1,
			"a 32-bit program or library was mapped, and its stacks have only their leaf; build it for 64 bits");
	choose_guard(module);
	find_interpreter(modules, module);
}

/* A short process may be gone by now, and in a container only its ancestors lead to its files. */
static int open_through(struct keeper *keeper, const struct lineage *lineage,
			const struct code_mapping *mapping, pid_t *through)
{
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < G_N_ELEMENTS(lineage->pids) && lineage->pids[i]; i++) {
		*through = lineage->pids[i];
		fd = keeper_open_mapped(keeper, *through, mapping);
	}
	return fd;
}

static struct module *open_module(struct modules *modules, const struct lineage *lineage,
				  const struct code_mapping *mapping, const char *path)
{
	struct keeper *keeper = modules->setup->keeper;
	struct module *module = module_new(MODULE_UNREADABLE, path);

	if (!strcmp(path, "[vdso]")) {
		module->file = open_vdso(mapping);
	} else if (path[0] == '/') {
		int fd = open_through(keeper, lineage, mapping, &module->opened_through);

		module->file = elf_file_take(fd);
		/* Some compilers write their code through a file. */
		if (fd >= 0 && !module->file)
			module->kind = MODULE_JIT;
	}
	if (module->file)
		read_file(modules, module);
	return module;
}

/* An open file's inode is not reused, but the file may have been written over. */
static bool is_current(const struct module *module)
{
	struct stat now;

	return module->file && !fstat(module->file->fd, &now) &&
	       now.st_size == module->status.st_size &&
	       !memcmp(&now.st_mtim, &module->status.st_mtim, sizeof(now.st_mtim));
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "[anon",	    "[heap]",
						"[stack", "/anon_hugepage", "/dev/zero" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(path, prefixes[i]))
			return true;
	return !*path;
}

static char *file_key(const struct code_mapping *mapping, const char *path)
{
	return g_strdup_printf("%x:%x %" PRIu64 " %d %s", mapping->device_major,
			       mapping->device_minor, mapping->inode,
			       path[0] == '[' && mapping->end <= UINT32_MAX, path);
}

static bool holds_mapping(const struct module *module, const struct code_mapping *mapping)
{
	return module->path[0] == '[' ||
	       elf_file_code_at(module->file, mapping->file_offset - module->file->base,
				mapping->end - mapping->start);
}

/* An image may lie in an archive, or after another. `outer` is the whole file's module. */
static struct module *open_embedded(struct modules *modules, const struct lineage *lineage,
				    const struct code_mapping *mapping, struct module *outer)
{
	g_autofree char *key = NULL, *path = NULL;
	struct elf_file *file;
	struct module *module;
	pid_t through = 0;

	if (outer->failed_searches >= MAX_FAILED_SEARCHES)
		return NULL;
	file = embedded_image_find(open_through(modules->setup->keeper, lineage, mapping, &through),
				   mapping->file_offset, mapping->end - mapping->start);
	if (!file) {
		outer->failed_searches++;
		return NULL;
	}
	path = file->base ? g_strdup_printf("%s@0x%" PRIx64, outer->path, file->base)
			  : g_strdup(outer->path);
	key = file_key(mapping, path);
	module = g_hash_table_lookup(modules->by_file, key);
	if (module && is_current(module)) {
		elf_file_close(file);
		return module;
	}
	module = module_new(MODULE_UNREADABLE, path);
	module->file = file;
	module->opened_through = through;
	read_file(modules, module);
	g_hash_table_replace(modules->by_file, g_steal_pointer(&key), module);
	return module;
}

struct module *modules_open_file(struct modules *modules, const struct lineage *lineage,
				 const struct code_mapping *mapping)
{
	g_autofree char *path = g_strdup(mapping->path ?: ""), *key = NULL;
	struct module *module;

	if (is_anonymous(path))
		return NULL;
	if (g_str_has_suffix(path, " (deleted)"))
		path[strlen(path) - strlen(" (deleted)")] = '\0';
	key = file_key(mapping, path);
	module = g_hash_table_lookup(modules->by_file, key);
	if (!module || !(path[0] == '[' || module->kind == MODULE_JIT || is_current(module))) {
		module = open_module(modules, lineage, mapping, path);
		g_hash_table_replace(modules->by_file, g_steal_pointer(&key), module);
	}
	return module;
}

struct module *modules_open(struct modules *modules, const struct lineage *lineage,
			    const struct code_mapping *mapping)
{
	struct module *module = modules_open_file(modules, lineage, mapping);

	if (module &&
	    (module->kind == MODULE_JIT || (module->file && !holds_mapping(module, mapping))))
		module = open_embedded(modules, lineage, mapping, module) ?: module;
	return module && module->kind != MODULE_JIT ? module_ref(module) : NULL;
}

static gboolean is_idle(void *key G_GNUC_UNUSED, void *module, void *unused G_GNUC_UNUSED)
{
	return ((struct module *)module)->references == 1;
}

void modules_trim(struct modules *modules)
{
	if (g_hash_table_size(modules->by_file) < modules->trimmed_size + MAX_IDLE_MODULES)
		return;
	g_hash_table_foreach_remove(modules->by_file, is_idle, NULL);
	modules->trimmed_size = g_hash_table_size(modules->by_file);
}

static void load_chunk(struct modules *modules, struct module *module, uint64_t address)
{
	uint64_t index = (address - module->extent.start) >> UNWIND_CHUNK_BITS;

	if (module->first_chunk >= CHUNK_FIRST_REAL)
		kernel_tables_load_chunk(modules->tables, module->first_chunk + index,
					 unwind_table_chunk(module->table, address));
}

const struct unwind_rule *modules_rule(struct modules *modules, struct module *module,
				       uint64_t address)
{
	const struct address_range *extent = &module->extent;

	if (module->kind == MODULE_JIT)
		return rules_get(modules->rules, RULE_ID_POINTER);
	if (!range_has(extent, address))
		return rules_get(modules->rules, RULE_ID_NONE);
	if (!module->table) {
		module->table = unwind_table_new(module->file, modules->rules);
		for (uint64_t at = extent->start;
		     at < extent->end && extent->end - extent->start <= EAGER_CODE_BYTES;
		     at += UNWIND_CHUNK_BYTES)
			load_chunk(modules, module, at);
	}
	load_chunk(modules, module, address);
	return unwind_table_rule(module->table, address);
}

uint64_t modules_load_early(struct modules *modules, const char *path)
{
	g_autofree char *real_path = realpath(path, NULL);
	struct elf_file *file = real_path ? elf_file_open(real_path) : NULL;
	const struct address_range extent =
		file ? unwind_table_extent(file) : (struct address_range){ 0 };
	struct code_mapping mapping;
	struct module *module;

	if (extent.end <= extent.start || extent.end - extent.start > EAGER_CODE_BYTES ||
	    !elf_file_is_native(file)) {
		elf_file_close(file);
		return 0;
	}
	module = module_new(MODULE_UNREADABLE, real_path);
	module->file = file;
	read_file(modules, module);
	/* Where the kernel names the file otherwise, as on some overlays, this goes unused. */
	mapping = (struct code_mapping){ .device_major = major(module->status.st_dev),
					 .device_minor = minor(module->status.st_dev),
					 .inode = module->status.st_ino };
	g_hash_table_replace(modules->by_file, file_key(&mapping, real_path), module);
	modules_rule(modules, module, extent.start);
	return extent.end - extent.start;
}

static bool is_visible_here(const struct module *module)
{
	struct stat here;

	return !stat(module->path, &here) && here.st_dev == module->status.st_dev &&
	       here.st_ino == module->status.st_ino;
}

/* For a process in a container, whose debug files are not where this one would look. */
static struct elf_file *find_debug_file_in_root(struct keeper *keeper, const struct module *module,
						pid_t pid)
{
	const struct debug_query query = { .path = module->path,
					   .build_id = module->build_id,
					   .file = module->file };
	g_auto(GStrv) paths = debug_file_candidates(&query);

	for (char **path = paths; *path; path++) {
		struct elf_file *file = elf_file_take(keeper_open_in_root(keeper, pid, *path));

		if (debug_file_matches(&query, file))
			return file;
		elf_file_close(file);
	}
	return NULL;
}

void modules_prepare_symbols(struct modules *modules, struct module *module, pid_t pid)
{
	struct keeper *keeper = modules->setup->keeper;
	struct elf_file *debug = NULL;

	if (module->symbols || module->kind == MODULE_JIT)
		return;
	if (module->file && module->path[0] == '/' && !is_visible_here(module) &&
	    !debug_file_has_dwarf(module->file)) {
		debug = find_debug_file_in_root(keeper, module, pid);
		if (!debug && module->opened_through != pid)
			debug = find_debug_file_in_root(keeper, module, module->opened_through);
	}
	if (!module->file && module->path[0] == '/')
		session_count_loss(
			modules->setup->writer, "modules", 1,
			"a program or library could not be opened, so stacks end there and it has no names; keep the file in place until the recording ends");
	if (!debug)
		module->symbols = preload_take_library(modules->setup->preload, module->build_id);
	if (!module->symbols)
		module->symbols = module_symbols_new(
			module->path, module->file ? elf_file_again(module->file) : NULL, debug,
			modules->setup->symbol_path);
}

uint64_t module_bias(const struct module *module, const struct code_mapping *mapping)
{
	const uint64_t offset = mapping->file_offset - (module->file ? module->file->base : 0);
	const GElf_Phdr *segment =
		module->file ? elf_file_code_at(module->file, offset, mapping->end - mapping->start)
			     : NULL;

	return mapping->start - offset + (segment ? segment->p_offset - segment->p_vaddr : 0);
}

/* Some move whole huge pages, and so a little more than the code. */
bool module_spans(const struct module *module, uint64_t bias, struct address_range range)
{
	struct address_range code = { 0 };

	if (module->file)
		code = elf_file_extent(module->file, PF_X);
	return range.start < bias + code.end && range.end > bias + code.start &&
	       range.start >= ((bias + code.start) & -(uint64_t)HUGE_PAGE_BYTES) &&
	       range.end <= ((bias + code.end + HUGE_PAGE_BYTES - 1) & -(uint64_t)HUGE_PAGE_BYTES);
}
