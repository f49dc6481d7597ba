#include "record/sources/probes/patterns.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "record/sources/probes/traits.h"
#include "record/stacks/symbols/debug_file.h"
#include "record/stacks/symbols/names.h"

#define SUGGESTIONS 3

/* The first colon that is not part of C++'s "::". */
static const char *find_separator(const char *text)
{
	for (const char *at = strchr(text, ':'); at; at = strchr(at + 2, ':')) {
		if (at[1] != ':')
			return at;
	}
	return NULL;
}

int pattern_parse(const char *text, struct pattern *pattern, struct error *err)
{
	const char *colon = find_separator(text);

	*pattern = (struct pattern){ .text = text, .glob = colon ? colon + 1 : text };
	if (colon == text || !*pattern->glob)
		return fail(err, -EINVAL,
			    "--probe '%s' lacks a %s; write FILE:GLOB or GLOB, as in libc:malloc",
			    text, colon == text ? "file" : "function");
	if (colon)
		pattern->file = g_strndup(text, (gsize)(colon - text));
	return 0;
}

void pattern_clear(gpointer data)
{
	struct pattern *pattern = data;

	g_free(pattern->file);
	g_free(pattern->real_path);
}

static bool pattern_takes_file(const struct pattern *pattern, const char *path)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	size_t length;

	/* The loader has private copies of malloc and the like, which the app never calls. */
	if (!pattern->file)
		return !is_loader_path(path);
	if (g_strcmp0(pattern->real_path, path) == 0)
		return true;
	if (strchr(pattern->file, '/'))
		return fnmatch(pattern->file, path, 0) == 0;
	/* "libc" stands for libc.so.6 and for libc-2.28.so. */
	length = strlen(pattern->file);
	return fnmatch(pattern->file, name, 0) == 0 ||
	       (strncmp(name, pattern->file, length) == 0 &&
		(name[length] == '.' ||
		 (name[length] == '-' && g_ascii_isdigit(name[length + 1]))));
}

/* The pieces that a compiler splits off a function are reached from it, and are not calls. */
static bool is_function(const struct elf_symbol *symbol)
{
	return (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) &&
	       !strstr(symbol->name, ".cold") && !strstr(symbol->name, ".part.");
}

static void each_symbol(const struct probed_module *module, const char *symbol_path,
			void (*visit)(const struct elf_symbol *, void *), void *context)
{
	symtab_each(module->file, SHT_DYNSYM, visit, context);
	if (elf_file_section(module->file, ".symtab", NULL)) {
		symtab_each(module->file, SHT_SYMTAB, visit, context);
	} else {
		g_autofree char *build_id = elf_file_build_id(module->file);
		struct elf_file *debug =
			debug_file_find(&(struct debug_query){ .path = module->path,
							       .build_id = build_id,
							       .file = module->file,
							       .symbol_path = symbol_path });

		if (debug)
			symtab_each(debug, SHT_SYMTAB, visit, context);
		elf_file_close(debug);
	}
}

struct matcher {
	GPtrArray *patterns; /* those that take this module */
	GArray *matches;
	GHashTable *by_address; /* to 1 + the index in `matches` */
};

static bool is_picked(const struct matcher *matcher, const char *symbol, const char *name)
{
	bool picked = false;

	for (guint i = 0; i < matcher->patterns->len; i++) {
		struct pattern *pattern = matcher->patterns->pdata[i];

		if (strcmp(pattern->glob, name) == 0 || fnmatch(pattern->glob, name, 0) == 0 ||
		    strcmp(pattern->glob, symbol) == 0 ||
		    (pattern->glob[0] == '_' && fnmatch(pattern->glob, symbol, 0) == 0))
			picked = pattern->has_match = true;
	}
	return picked;
}

static GQuark unversioned(const char *symbol)
{
	g_autofree char *plain = g_strndup(symbol, strcspn(symbol, "@"));

	return g_quark_from_string(plain);
}

static void match_symbol(const struct elf_symbol *symbol, void *context)
{
	struct matcher *matcher = context;
	gpointer address = GSIZE_TO_POINTER(symbol->range.start);
	g_autofree char *name = is_function(symbol) ? name_demangled(symbol->name) : NULL;
	struct match *match;
	guint known;

	if (!name || !is_picked(matcher, symbol->name, name))
		return;
	known = GPOINTER_TO_UINT(g_hash_table_lookup(matcher->by_address, address));
	if (!known) {
		known = g_array_set_size(matcher->matches, matcher->matches->len + 1)->len;
		g_hash_table_insert(matcher->by_address, address, GUINT_TO_POINTER(known));
	}
	match = &g_array_index(matcher->matches, struct match, known - 1);

	match->is_chosen_at_run_time |= symbol->type == STT_GNU_IFUNC;
	if (!match->name || strspn(name, "_") < strspn(match->name, "_")) {
		g_free(match->name);
		match->name = g_steal_pointer(&name);
		match->range = symbol->range;
		match->symbol = unversioned(symbol->name);
		match->is_weak = symbol->is_weak;
	}
}

static void note_folded(const struct elf_symbol *other, void *context)
{
	struct matcher *matcher = context;
	gpointer address = GSIZE_TO_POINTER(other->range.start);
	const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(matcher->by_address, address));
	struct match *match =
		known ? &g_array_index(matcher->matches, struct match, known - 1) : NULL;

	if (!match || !is_function(other) ||
	    !symtab_is_folded(&(struct elf_symbol){ .range = match->range,
						    .name = g_quark_to_string(match->symbol),
						    .type = STT_FUNC,
						    .is_weak = match->is_weak },
			      other))
		return;
	match->same_code_as = name_demangled(other->name);
	g_hash_table_remove(matcher->by_address, address);
}

static void clear_match(gpointer match)
{
	g_free(((struct match *)match)->name);
	g_free(((struct match *)match)->same_code_as);
}

GArray *patterns_match(GArray *patterns, const struct probed_module *module,
		       const char *symbol_path)
{
	g_autoptr(GPtrArray) takers = g_ptr_array_new();
	g_autoptr(GHashTable) by_address = g_hash_table_new(NULL, NULL);
	struct matcher matcher = { takers, g_array_new(FALSE, TRUE, sizeof(struct match)),
				   by_address };

	g_array_set_clear_func(matcher.matches, clear_match);
	for (guint i = 0; i < patterns->len; i++) {
		struct pattern *pattern = &g_array_index(patterns, struct pattern, i);

		if (pattern_takes_file(pattern, module->path)) {
			pattern->has_module = true;
			g_ptr_array_add(takers, pattern);
		}
	}
	if (takers->len)
		each_symbol(module, symbol_path, match_symbol, &matcher);
	if (matcher.matches->len)
		each_symbol(module, symbol_path, note_folded, &matcher);
	return matcher.matches;
}

static void collect_name(const struct elf_symbol *symbol, void *names)
{
	if (is_function(symbol))
		g_ptr_array_add(names, name_demangled(symbol->name));
}

/* A likely typo, else a name that contains the word, as one in a namespace does. */
static const char *find_nearest(const char *word, const GPtrArray *names)
{
	const char *nearest = text_nearest(word, (const char *const *)names->pdata, names->len);

	for (guint i = 0; !nearest && *word && i < names->len; i++) {
		if (strcasestr(names->pdata[i], word))
			nearest = names->pdata[i];
	}
	return nearest;
}

static char *list_nearest(const char *glob, GPtrArray *names)
{
	g_auto(GStrv) pieces = g_strsplit_set(glob, "*?", -1);
	g_autofree char *word = g_strjoinv("", pieces);
	GString *list = g_string_new(NULL);

	for (int i = 0; i < SUGGESTIONS; i++) {
		g_autofree char *nearest = g_strdup(find_nearest(word, names));
		guint index;

		if (!nearest)
			break;
		g_string_append_printf(list, "%s%s", i ? ", " : "try ", nearest);
		while (g_ptr_array_find_with_equal_func(names, nearest, g_str_equal, &index))
			g_ptr_array_remove_index_fast(names, index);
	}
	return g_string_free(list, list->len == 0);
}

void pattern_explain_miss(const struct pattern *pattern, const GPtrArray *modules,
			  const char *symbol_path)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *nearest = NULL;

	for (guint i = 0; i < modules->len; i++) {
		const struct probed_module *module = modules->pdata[i];

		if (!pattern->has_module)
			g_ptr_array_add(names, g_path_get_basename(module->path));
		else if (pattern_takes_file(pattern, module->path))
			each_symbol(module, symbol_path, collect_name, names);
	}
	if (!pattern->has_module && pattern->file) {
		nearest = list_nearest(pattern->file, names);
		log_warning("--probe '%s' matched nothing, as no traced process loaded '%s'; %s",
			    pattern->text, pattern->file, nearest ?: "check the file's name");
		return;
	}
	nearest = list_nearest(pattern->glob, names);
	log_warning("--probe '%s' matched nothing; %s", pattern->text,
		    nearest ?: "a function that is inlined or stripped has no symbol to probe");
}
