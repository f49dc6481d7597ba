#include "probes/traits.h"

#include <fnmatch.h>
#include <string.h>

static bool matches_any(const char *name, const char *const *globs)
{
	for (; name && *globs; globs++) {
		if (name[0] == (*globs)[0] && fnmatch(*globs, name, 0) == 0)
			return true;
	}
	return false;
}

static bool has_symbol(const struct elf_file *file, const char *table, bool is_defined,
		       const char *const *globs)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file, table, &header), NULL);
	GElf_Sym entry;

	for (int i = 1; data && gelf_getsym(data, i, &entry); i++) {
		if ((entry.st_shndx != SHN_UNDEF) == is_defined &&
		    matches_any(elf_strptr(file->elf, header.sh_link, entry.st_name), globs))
			return true;
	}
	return false;
}

bool module_imports(const struct elf_file *file, const char *const *globs)
{
	return has_symbol(file, ".dynsym", false, globs);
}

/* A static program has all that it uses within it, and if stripped may use anything. */
static bool may_use(const struct elf_file *file, const char *const *globs)
{
	bool is_static = !elf_file_section(file, ".gnu.version", NULL);

	if (!is_static)
		return module_imports(file, globs);
	return !elf_file_section(file, ".symtab", NULL) ||
	       has_symbol(file, ".symtab", true, globs) || module_imports(file, globs);
}

bool module_is_go(const struct elf_file *file)
{
	return elf_file_section(file, ".gopclntab", NULL) ||
	       elf_file_section(file, ".go.buildinfo", NULL);
}

bool module_starts_processes(const struct elf_file *file)
{
	static const char *const calls[] = { "fork",   "vfork", "_Fork",  "forkpty",	  "clone",
					     "system", "popen", "daemon", "posix_spawn*", NULL };

	return module_is_go(file) || may_use(file, calls);
}

bool module_reads_return_addresses(const struct elf_file *file)
{
	static const char *const calls[] = { "_Unwind_*",   "__cxa_throw", "__cxa_rethrow",
					     "__gxx_pers*", "swapcontext", "setcontext",
					     "makecontext", "backtrace",   "jump_fcontext",
					     "_U*_step",    NULL };

	return module_is_go(file) || may_use(file, calls);
}

bool path_is_systems(const char *path)
{
	static const char *const places[] = { "/usr/", "/lib", "/bin/", "/sbin/", "/nix/store/" };
	g_autofree char *real = realpath(path, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		if (g_str_has_prefix(real ? real : path, places[i]))
			return true;
	}
	return false;
}
