#include "record/launch/startup.h"

#include <stdio.h>
#include <string.h>

#include "record/stacks/symbols/cursor.h"
#include "record/stacks/symbols/elf_file.h"

#define MAX_FILES 2048
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_BYTES 48
#define CACHE_ENTRY_BYTES 24
#ifdef __aarch64__
#define MULTIARCH "aarch64-linux-gnu"
#else
#define MULTIARCH "x86_64-linux-gnu"
#endif

struct search {
	const GPtrArray *environment;
	GPtrArray *paths;
	GPtrArray *rpaths; /* for each path, the directories that it inherits from its loaders */
	GHashTable *names; /* of the libraries looked for so far */
	char *cache;
	gsize cache_size;
};

const char *startup_variable(const GPtrArray *environment, const char *name)
{
	size_t length = strlen(name);

	for (guint i = environment->len; i-- > 0;) {
		const char *setting = environment->pdata[i];

		if (strncmp(setting, name, length) == 0 && setting[length] == '=')
			return setting + length + 1;
	}
	return g_getenv(name);
}

static bool take_file(struct search *search, const char *path, const char *rpath)
{
	struct elf_file *file = search->paths->len < MAX_FILES ? elf_file_open(path) : NULL;
	bool is_usable = file && elf_file_is_native(file);

	elf_file_close(file);
	if (is_usable) {
		g_ptr_array_add(search->paths, g_strdup(path));
		g_ptr_array_add(search->rpaths, g_strdup(rpath));
	}
	return is_usable;
}

static bool take_from(struct search *search, const char *directories, const char *name,
		      const char *rpath)
{
	g_auto(GStrv) list = g_strsplit(directories ? directories : "", ":", -1);

	for (char **directory = list; *directory; directory++) {
		g_autofree char *path = g_build_filename(*directory, name, NULL);

		if (**directory && take_file(search, path, rpath))
			return true;
	}
	return false;
}

static const char *cache_string(const struct search *search, uint64_t offset)
{
	return offset < search->cache_size ? search->cache + offset : "";
}

static bool take_from_cache(struct search *search, const char *name, const char *rpath)
{
	const uint8_t *bytes = (const uint8_t *)search->cache;
	struct cursor cursor;
	uint64_t count;

	if (search->cache_size < CACHE_HEADER_BYTES)
		return false;
	cursor = (struct cursor){ bytes + strlen(CACHE_MAGIC), bytes + search->cache_size };
	count = MIN(cursor_unsigned(&cursor, 4),
		    (search->cache_size - CACHE_HEADER_BYTES) / CACHE_ENTRY_BYTES);
	for (uint64_t i = 0; i < count; i++) {
		/* An entry has flags, then the offsets of the name and the path. */
		cursor.at = bytes + CACHE_HEADER_BYTES + i * CACHE_ENTRY_BYTES + 4;
		if (strcmp(cache_string(search, cursor_unsigned(&cursor, 4)), name) == 0 &&
		    take_file(search, cache_string(search, cursor_unsigned(&cursor, 4)), rpath))
			return true;
	}
	return false;
}

/* In the order of ld.so(8). */
static void take_library(struct search *search, const char *name, const char *rpath,
			 const char *runpath)
{
	if (!*name || !g_hash_table_add(search->names, g_strdup(name)))
		return;
	if (strchr(name, '/')) {
		take_file(search, name, rpath);
		return;
	}
	if ((!runpath && take_from(search, rpath, name, rpath)) ||
	    take_from(search, startup_variable(search->environment, "LD_LIBRARY_PATH"), name,
		      rpath) ||
	    take_from(search, runpath, name, rpath) || take_from_cache(search, name, rpath))
		return;
	take_from(search, "/usr/lib/" MULTIARCH ":/lib64:/usr/lib64:/lib:/usr/lib", name, rpath);
}

static GPtrArray *dynamic_strings(const struct elf_file *file, int64_t tag)
{
	GPtrArray *strings = g_ptr_array_new();
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		char *text = entry.d_tag == tag
				     ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val)
				     : NULL;

		if (text)
			g_ptr_array_add(strings, text);
	}
	return strings;
}

static char *search_path(const struct elf_file *file, const char *path, int64_t tag)
{
	g_autoptr(GPtrArray) strings = dynamic_strings(file, tag);
	g_autofree char *origin = g_path_get_dirname(path);
	GString *expanded;

	if (!strings->len)
		return NULL;
	expanded = g_string_new(strings->pdata[0]);
	g_string_replace(expanded, "${ORIGIN}", "$ORIGIN", 0);
	g_string_replace(expanded, "$ORIGIN", origin, 0);
	return g_string_free(expanded, FALSE);
}

static void take_needs(struct search *search, guint index)
{
	const char *path = search->paths->pdata[index];
	struct elf_file *file = elf_file_open(path);

	if (file) {
		g_autoptr(GPtrArray) needs = dynamic_strings(file, DT_NEEDED);
		g_autofree char *own = search_path(file, path, DT_RPATH);
		g_autofree char *runpath = search_path(file, path, DT_RUNPATH);
		g_autofree char *rpath =
			g_strjoin(":", own ? own : "", search->rpaths->pdata[index], NULL);

		for (guint i = 0; i < needs->len; i++)
			take_library(search, needs->pdata[i], rpath, runpath);
	}
	elf_file_close(file);
}

static char *find_command(const struct search *search, const char *command)
{
	const char *variable = startup_variable(search->environment, "PATH");
	g_auto(GStrv) directories = g_strsplit(variable ? variable : "", ":", -1);

	if (strchr(command, '/'))
		return realpath(command, NULL);
	for (char **directory = directories; *directory; directory++) {
		g_autofree char *path = g_build_filename(*directory, command, NULL);

		if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) &&
		    g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return realpath(path, NULL);
	}
	return NULL;
}

static char *find_interpreter(const struct search *search, const char *script)
{
	FILE *file = g_file_test(script, G_FILE_TEST_IS_REGULAR) ? fopen(script, "re") : NULL;
	char first[256];
	char second[256];
	int words;

	if (!file)
		return NULL;
	words = fscanf(file, "#!%255s%*[ \t]%255s", first, second);
	(void)fclose(file);
	if (words < 1)
		return NULL;
	return find_command(search, words == 2 && g_str_has_suffix(first, "/env") ? second : first);
}

/* Returns the whole file, for g_free. Before glibc 2.32, a table in an older form comes first. */
static char *read_cache(struct search *search)
{
	char *text = NULL;
	gsize size = 0;

	if (g_file_get_contents("/etc/ld.so.cache", &text, &size, NULL))
		search->cache = memmem(text, size, CACHE_MAGIC, strlen(CACHE_MAGIC));
	search->cache_size = search->cache ? size - (gsize)(search->cache - text) : 0;
	return text;
}

GPtrArray *startup_files(const char *command, const GPtrArray *environment)
{
	g_autoptr(GPtrArray) rpaths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct search search = { .environment = environment,
				 .paths = g_ptr_array_new_with_free_func(g_free),
				 .rpaths = rpaths,
				 .names = names };
	const char *preload = startup_variable(environment, "LD_PRELOAD");
	g_auto(GStrv) preloads = g_strsplit_set(preload ? preload : "", ": ", -1);
	g_autofree char *program = find_command(&search, command);
	char *cache;

	if (program && !take_file(&search, program, "")) {
		g_autofree char *interpreter = find_interpreter(&search, program);

		if (interpreter)
			take_file(&search, interpreter, "");
	}
	cache = read_cache(&search);
	for (char **name = preloads; *name && search.paths->len; name++)
		take_library(&search, *name, "", NULL);
	for (guint i = 0; i < search.paths->len; i++)
		take_needs(&search, i);
	g_free(cache);
	return search.paths;
}
