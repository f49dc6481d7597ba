#include "record/stacks/symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "record/stacks/symbols/debug_file.h"
#include "record/stacks/symbols/download.h"
#include "record/stacks/symbols/names.h"
#include "record/stacks/symbols/ranges.h"
#include "record/stacks/symbols/variable_path.h"

#define MAX_NESTING 256

struct die_range {
	struct address_range range;
	Dwarf_Die die;
};

struct debug_info {
	Dwarf *dwarf;
	struct elf_file *shared_file; /* what dwz moved out, if libdw did not find it */
	Dwarf *shared;
	GArray *units;	       /* die_range; not every compiler writes .debug_aranges */
	GHashTable *functions; /* by unit, when first needed: arrays of die_range */
	GArray *variables;     /* die_range, when first needed */
};

static GArray *new_index(void)
{
	return g_array_new(false, false, sizeof(struct die_range));
}

static void add_ranges(GArray *index, Dwarf_Die *die)
{
	struct die_range entry = { .die = *die };
	Dwarf_Addr base;

	/* The linker leaves discarded code at address 0 or 1. */
	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(die, at, &base, &entry.range.start, &entry.range.end)) > 0;)
		if (entry.range.start > 1 && entry.range.end > entry.range.start)
			g_array_append_val(index, entry);
}

static void find_shared_file(struct debug_info *info, const char *symbol_path)
{
	struct debug_query query = { .symbol_path = symbol_path };
	g_autofree char *id = NULL;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &query.path, &bytes);

	if (size <= 0)
		return;
	query.build_id = id = hexadecimal(bytes, (size_t)size);
	info->shared_file = debug_file_find(&query);
	if (!info->shared_file && !dwarf_getalt(info->dwarf))
		info->shared_file = debug_file_download(id, query.path);
	if (info->shared_file)
		info->shared = dwarf_begin_elf(info->shared_file->elf, DWARF_C_READ, NULL);
	if (info->shared)
		dwarf_setalt(info->dwarf, info->shared);
}

struct debug_info *debug_info_open(const struct elf_file *file, const char *symbol_path)
{
	struct debug_info *info;
	Dwarf_CU *unit = NULL;
	Dwarf *dwarf;
	Dwarf_Die die;

	if (!file || !debug_file_has_dwarf(file))
		return NULL;
	dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!dwarf)
		return NULL;
	info = g_new0(struct debug_info, 1);
	info->dwarf = dwarf;
	info->units = new_index();
	info->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	find_shared_file(info, symbol_path);
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (die.addr)
			add_ranges(info->units, &die);
	ranges_sort(info->units);
	return info;
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	g_array_unref(info->units);
	g_hash_table_unref(info->functions);
	if (info->variables)
		g_array_unref(info->variables);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	elf_file_close(info->shared_file);
	g_free(info);
}

/* With split DWARF, the unit in the module is a skeleton, and the rest is in a .dwo file. */
static Dwarf_Die whole_unit(Dwarf_Die *unit)
{
	Dwarf_Die split;
	uint8_t type;

	if (!dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.addr)
		return split;
	return *unit;
}

static bool may_hold_definitions(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
	       tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* Passes each entry with that tag to `add`, however deep in scopes it lies. */
static void index_entries(GArray *index, Dwarf_Die *unit, int tag,
			  void (*add)(GArray *, Dwarf_Die *))
{
	Dwarf_Die path[MAX_NESTING];
	int depth = dwarf_child(unit, &path[0]) ? -1 : 0;

	while (depth >= 0) {
		int found = dwarf_tag(&path[depth]);

		if (found == tag)
			add(index, &path[depth]);
		if (may_hold_definitions(found) && depth + 1 < MAX_NESTING &&
		    !dwarf_child(&path[depth], &path[depth + 1])) {
			depth++;
			continue;
		}
		while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]))
			depth--;
	}
}

static struct die_range *find_function(struct debug_info *info, Dwarf_Die *unit, uint64_t address)
{
	GArray *index = g_hash_table_lookup(info->functions, unit->addr);

	if (!index) {
		Dwarf_Die whole = whole_unit(unit);

		index = new_index();
		index_entries(index, &whole, DW_TAG_subprogram, add_ranges);
		ranges_sort(index);
		g_hash_table_insert(info->functions, unit->addr, index);
	}
	return ranges_find(index, address);
}

/* Fills in the functions around the address, outermost first, and returns their number. */
static size_t find_scopes(Dwarf_Die scope, uint64_t address, Dwarf_Die *scopes)
{
	size_t count = 0;
	int rc;

	scopes[count++] = scope;
	for (rc = dwarf_child(&scope, &scope); !rc && count < MAX_NESTING;) {
		int tag = dwarf_tag(&scope);

		if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
		    dwarf_haspc(&scope, address) <= 0) {
			rc = dwarf_siblingof(&scope, &scope);
			continue;
		}
		if (tag == DW_TAG_inlined_subroutine)
			scopes[count++] = scope;
		rc = dwarf_child(&scope, &scope);
	}
	return count;
}

static char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *linkage =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
	const char *name = dwarf_diename(die);

	if (linkage &&
	    (!name || g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R")))
		return name_demangled(linkage);
	return g_strdup(name);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

static void add_frame(GArray *frames, Dwarf_Die *unit, char *function, const char *file, int line)
{
	Dwarf_Attribute attribute;
	const char *dir = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	g_autofree char *path = NULL;

	if (file && dir && dir[0] == '/')
		path = g_canonicalize_filename(file, dir);
	source_frames_add(frames, function, path ?: file, line);
}

void debug_info_frames(struct debug_info *info, uint64_t address, GArray *frames)
{
	struct die_range *unit = ranges_find(info->units, address), *function;
	Dwarf_Die scopes[MAX_NESTING];
	Dwarf_Files *files = NULL;
	const char *file;
	Dwarf_Line *row;
	int line = 0;

	if (!unit)
		return;
	row = dwarf_getsrc_die(&unit->die, address);
	file = dwarf_linesrc(row, NULL, NULL);
	dwarf_lineno(row, &line);
	function = find_function(info, &unit->die, address);
	if (!function) {
		add_frame(frames, &unit->die, NULL, file, line);
		return;
	}
	dwarf_getsrcfiles(&unit->die, &files, NULL);
	for (size_t i = find_scopes(function->die, address, scopes); i--;) {
		add_frame(frames, &unit->die, function_name(&scopes[i]), file, line);
		file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
		line = (int)number_of(&scopes[i], DW_AT_call_line);
	}
}

static void add_variable(GArray *index, Dwarf_Die *die)
{
	struct die_range entry = { .die = *die };
	Dwarf_Attribute location, indexed;
	Dwarf_Die type;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &ops, &count) || count != 1)
		return;
	if (ops->atom == DW_OP_addr)
		entry.range.start = ops->number;
	else if ((ops->atom != DW_OP_addrx && ops->atom != DW_OP_GNU_addr_index) ||
		 dwarf_getlocation_attr(&location, ops, &indexed) ||
		 dwarf_formaddr(&indexed, &entry.range.start))
		return;
	if (!variable_type(die, &type))
		return;
	entry.range.end = entry.range.start + variable_size(type);
	if (entry.range.end > entry.range.start)
		g_array_append_val(index, entry);
}

char *debug_info_variable(struct debug_info *info, uint64_t address)
{
	struct die_range *found;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	if (!info->variables) {
		info->variables = new_index();
		while (!dwarf_get_units(info->dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
			if (!die.addr)
				continue;
			die = whole_unit(&die);
			index_entries(info->variables, &die, DW_TAG_variable, add_variable);
		}
		ranges_sort(info->variables);
	}
	found = ranges_find(info->variables, address);
	return found ? variable_path(&found->die, address - found->range.start) : NULL;
}
