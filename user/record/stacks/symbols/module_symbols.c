#include "record/stacks/symbols/module_symbols.h"

#include <inttypes.h>

#include "record/stacks/symbols/debug_file.h"
#include "record/stacks/symbols/debug_info.h"
#include "record/stacks/symbols/download.h"
#include "record/stacks/symbols/fde_index.h"
#include "record/stacks/symbols/go_table.h"
#include "record/stacks/symbols/names.h"
#include "record/stacks/symbols/ranges.h"
#include "record/stacks/symbols/stubs.h"
#include "record/stacks/symbols/symtab.h"

/* How far a function of assembly with no size, and no call frame information, may reach. */
#define MAX_UNSIZED_BYTES 4096

struct module_symbols {
	char *path, *symbol_path;
	struct elf_file *file, *debug, *embedded;
	GArray *symbols;   /* elf_symbol; NULL until all is loaded */
	GArray *namesakes; /* elf_symbol */
	GArray *stubs;	   /* elf_symbol */
	GArray *functions; /* fde */
	GStringChunk *strings;
	bool lists_locals;
	struct debug_info *info;
	struct go_table *go;
};

struct module_symbols *module_symbols_new(const char *path, struct elf_file *file,
					  struct elf_file *debug, const char *symbol_path)
{
	struct module_symbols *symbols = g_new0(struct module_symbols, 1);

	symbols->path = g_strdup(path);
	symbols->symbol_path = g_strdup(symbol_path);
	symbols->file = file;
	symbols->debug = debug;
	return symbols;
}

void module_symbols_free(struct module_symbols *symbols)
{
	if (!symbols)
		return;
	if (symbols->symbols) {
		g_array_unref(symbols->symbols);
		g_array_unref(symbols->namesakes);
		g_array_unref(symbols->stubs);
		g_array_unref(symbols->functions);
		g_string_chunk_free(symbols->strings);
	}
	debug_info_close(symbols->info);
	elf_file_close(symbols->file);
	elf_file_close(symbols->debug);
	elf_file_close(symbols->embedded);
	g_free(symbols->go);
	g_free(symbols->path);
	g_free(symbols->symbol_path);
	g_free(symbols);
}

static void find_debug_files(struct module_symbols *symbols)
{
	g_autofree char *id = elf_file_build_id(symbols->file);
	const struct debug_query query = { .path = symbols->path,
					   .build_id = id,
					   .file = symbols->file,
					   .symbol_path = symbols->symbol_path };

	if (symbols->debug || debug_file_has_dwarf(symbols->file))
		return;
	symbols->debug = debug_file_find(&query) ?: debug_file_download(id, symbols->path);
	if (!symbols->debug)
		symbols->embedded = debug_file_embedded(symbols->file);
}

void module_symbols_load(struct module_symbols *symbols)
{
	const struct elf_file *file = symbols->file;
	const struct elf_file *files[3];

	if (symbols->symbols)
		return;
	symbols->strings = g_string_chunk_new(4096);
	if (file) {
		find_debug_files(symbols);
		symbols->functions = fde_index_of_eh_frame(file);
		symbols->stubs = stubs_index(file, symbols->functions, symbols->strings);
		symbols->go = go_table_open(file);
	} else {
		symbols->functions = g_array_new(false, false, sizeof(struct fde));
		symbols->stubs = g_array_new(false, false, sizeof(struct elf_symbol));
	}
	files[0] = file;
	files[1] = symbols->debug;
	files[2] = symbols->embedded;
	symbols->namesakes = g_array_new(false, false, sizeof(struct elf_symbol));
	symbols->symbols = symtab_index(files, G_N_ELEMENTS(files), symbols->namesakes);
	symbols->lists_locals = symbols->debug || (file && elf_file_section(file, ".symtab", NULL));
	symbols->info = debug_info_open(symbols->debug ?: file, symbols->symbol_path);
}

/* A symbol with no size reaches the address only if no other function can lie between. */
static const struct elf_symbol *find_symbol(const struct module_symbols *symbols, uint64_t address)
{
	size_t count = ranges_count_up_to(symbols->symbols, address);
	size_t functions = ranges_count_up_to(symbols->functions, address);
	const struct address_range *function = NULL;
	const struct elf_symbol *symbol;

	if (!count)
		return NULL;
	symbol = &g_array_index(symbols->symbols, struct elf_symbol, count - 1);
	if (symbol->range.end > symbol->range.start)
		return address < symbol->range.end ? symbol : NULL;
	if (functions)
		function = &g_array_index(symbols->functions, struct fde, functions - 1).range;
	/* A signal trampoline's FDE starts a byte early. */
	if (function && function->end > symbol->range.start)
		return range_has(function, address) && function->start <= symbol->range.start
			       ? symbol
			       : NULL;
	return symbols->lists_locals && address - symbol->range.start < MAX_UNSIZED_BYTES ? symbol
											  : NULL;
}

static char *function_name(const struct module_symbols *symbols, uint64_t address)
{
	const struct elf_symbol *stub = ranges_find(symbols->stubs, address);
	const struct elf_symbol *symbol = find_symbol(symbols, address);

	/* What a wrapper jumps to keeps its own name if that is a public one. */
	if (stub && !(symbol && symbol->exported && symbol->name[0] != '_'))
		return g_strdup(stub->name);
	return symbol ? name_demangled(symbol->name) : NULL;
}

static char *folded_name(const struct module_symbols *symbols, uint64_t address)
{
	const struct elf_symbol *symbol = find_symbol(symbols, address);

	for (size_t i = ranges_count_up_to(symbols->namesakes, address); symbol && i--;) {
		const struct elf_symbol *other =
			&g_array_index(symbols->namesakes, struct elf_symbol, i);

		if (other->range.start != symbol->range.start)
			break;
		if (symtab_is_folded(symbol, other))
			return name_demangled(other->name);
	}
	return NULL;
}

static char *place_name(const struct module_symbols *symbols, uint64_t address)
{
	const struct address_range *function = ranges_find(symbols->functions, address);
	g_autofree char *module = g_path_get_basename(symbols->path);

	return g_strdup_printf("%s+0x%" PRIx64, module, function ? function->start : address);
}

GArray *module_symbols_frames(struct module_symbols *symbols, uint64_t address, bool *named)
{
	GArray *frames = source_frames_new();
	struct source_frame *real;
	char *name;

	module_symbols_load(symbols);
	if (symbols->info)
		debug_info_frames(symbols->info, address, frames);
	if (!frames->len && symbols->go)
		go_table_frames(symbols->go, address, frames);
	if (!frames->len)
		source_frames_add(frames, NULL, NULL, 0);

	/* The symbol has the scope and the public name, which DWARF's own name lacks. */
	real = &g_array_index(frames, struct source_frame, frames->len - 1);
	name = function_name(symbols, address);
	if (name) {
		g_free(real->function);
		real->function = name;
		real->same_code_as = folded_name(symbols, address);
	}
	*named = real->function != NULL;
	for (size_t i = 0; i < frames->len; i++) {
		struct source_frame *frame = &g_array_index(frames, struct source_frame, i);

		if (!frame->function)
			frame->function = place_name(symbols, address);
	}
	return frames;
}

char *module_symbols_variable(struct module_symbols *symbols, uint64_t address)
{
	const struct elf_symbol *symbol;
	g_autofree char *name = NULL;

	module_symbols_load(symbols);
	if (symbols->info)
		name = debug_info_variable(symbols->info, address);
	symbol = ranges_find(symbols->symbols, address);
	if (name || !symbol)
		return g_steal_pointer(&name);
	name = name_demangled(symbol->name);
	if (address == symbol->range.start)
		return g_steal_pointer(&name);
	return g_strdup_printf("%s+0x%" PRIx64, name, address - symbol->range.start);
}
