#include "record/stacks/symbols/symtab.h"

#include <string.h>

#include "record/stacks/symbols/names.h"
#include "record/stacks/symbols/ranges.h"

static void visit_section(const struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header,
			  void (*visit)(const struct elf_symbol *, void *), void *context)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;

	for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
		struct elf_symbol symbol = {
			.range = { entry.st_value, entry.st_value + entry.st_size },
			.name = elf_strptr(file->elf, header->sh_link, entry.st_name),
			.type = GELF_ST_TYPE(entry.st_info),
			.exported = header->sh_type == SHT_DYNSYM ||
				    GELF_ST_BIND(entry.st_info) != STB_LOCAL,
			.is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
		};

		/* On arm64, names with a dollar only tell code from data. */
		if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS || !symbol.name ||
		    !symbol.name[0] || symbol.name[0] == '$')
			continue;
		if (symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC ||
		    symbol.type == STT_OBJECT || symbol.type == STT_NOTYPE)
			visit(&symbol, context);
	}
}

void symtab_each(const struct elf_file *file, uint32_t section_type,
		 void (*visit)(const struct elf_symbol *symbol, void *context), void *context)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == section_type)
			visit_section(file, section, &header, visit, context);
}

static void match_name(const struct elf_symbol *symbol, void *context)
{
	struct elf_symbol *wanted = context;

	if (!strcmp(symbol->name, wanted->name))
		wanted->range =
			(struct address_range){ symbol->range.start,
						MAX(symbol->range.end, symbol->range.start + 1) };
}

struct address_range symtab_lookup(const struct elf_file *file, const char *name)
{
	struct elf_symbol wanted = { .name = name };

	symtab_each(file, SHT_DYNSYM, match_name, &wanted);
	if (!wanted.range.end)
		symtab_each(file, SHT_SYMTAB, match_name, &wanted);
	return wanted.range;
}

static void append_symbol(const struct elf_symbol *symbol, void *context)
{
	g_array_append_vals(context, symbol, 1);
}

static bool is_better_name(const struct elf_symbol *a, const struct elf_symbol *b)
{
	bool a_sized = a->range.end > a->range.start, b_sized = b->range.end > b->range.start;
	size_t a_marks = strspn(a->name, "_"), b_marks = strspn(b->name, "_");

	if (a_sized != b_sized)
		return a_sized;
	if (a->exported != b->exported)
		return a->exported;
	if (a_marks != b_marks)
		return a_marks < b_marks;
	/* Last, prefer any name to the obsolete cfree, and then the shorter one. */
	if (g_str_has_prefix(a->name, "cfree") || g_str_has_prefix(b->name, "cfree"))
		return g_str_has_prefix(b->name, "cfree");
	return strcspn(a->name, "@") < strcspn(b->name, "@");
}

/* Assembly often gives no size. A label inside a sized symbol is not a function of its own. */
static void keep_best_names(GArray *symbols, GArray *namesakes)
{
	struct elf_symbol *all = (struct elf_symbol *)symbols->data;
	size_t kept = 0;

	for (size_t i = 0; i < symbols->len; i++) {
		struct elf_symbol *last = kept ? &all[kept - 1] : NULL;

		if (last && last->range.start == all[i].range.start) {
			const bool is_better = is_better_name(&all[i], last);

			if (all[i].type == STT_FUNC && strcmp(all[i].name, last->name) != 0)
				g_array_append_vals(namesakes, is_better ? last : &all[i], 1);
			if (is_better)
				*last = all[i];
		} else if (!last || all[i].range.end > last->range.end ||
			   all[i].range.start >= last->range.end) {
			all[kept++] = all[i];
		}
	}
	g_array_set_size(symbols, kept);
}

GArray *symtab_index(const struct elf_file *const *files, size_t count, GArray *namesakes)
{
	GArray *symbols = g_array_new(false, false, sizeof(struct elf_symbol));

	for (size_t i = 0; i < count; i++) {
		if (!files[i])
			continue;
		symtab_each(files[i], SHT_DYNSYM, append_symbol, symbols);
		symtab_each(files[i], SHT_SYMTAB, append_symbol, symbols);
	}
	ranges_sort(symbols);
	keep_best_names(symbols, namesakes);
	return symbols;
}

/* Without the marks, version or suffix by which a library or a compiler makes a second name. */
static char *bare_name(const char *symbol)
{
	g_autofree char *plain = g_strndup(symbol, strcspn(symbol, "@"));
	g_autofree char *name = name_demangled(plain);
	const char *start = name + strspn(name, "_");
	size_t length = g_str_has_prefix(symbol, "_Z") ? strlen(start) : strcspn(start, ".");

	while (length && start[length - 1] == '_')
		length--;
	return g_strndup(start, length);
}

/* An alias is mostly weak, or the same name with a prefix or a width, as pread64 is of pread. */
bool symtab_is_folded(const struct elf_symbol *a, const struct elf_symbol *b)
{
	g_autofree char *first = NULL, *second = NULL;

	if (a->type != STT_FUNC || b->type != STT_FUNC || a->range.end != b->range.end ||
	    (a->is_weak && !g_str_has_prefix(a->name, "_Z")) ||
	    (b->is_weak && !g_str_has_prefix(b->name, "_Z")))
		return false;
	first = bare_name(a->name);
	second = bare_name(b->name);
	if (g_str_has_suffix(first, "64"))
		first[strlen(first) - 2] = '\0';
	if (g_str_has_suffix(second, "64"))
		second[strlen(second) - 2] = '\0';
	if (a->name[0] == '_' && a->name[1] != 'Z' && strstr(first, second))
		return false;
	if (b->name[0] == '_' && b->name[1] != 'Z' && strstr(second, first))
		return false;
	return strcmp(first, second) != 0;
}
