#include "record/sources/probes/traits.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/utsname.h>

static bool matches_any(const char *name, const char *const *globs)
{
	for (; name && *globs; globs++) {
		if ((name[0] == **globs || **globs == '*') && fnmatch(*globs, name, 0) == 0)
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

/* Whether it calls a function of another module whose name matches one of the globs. */
static bool module_imports(const struct elf_file *file, const char *const *globs)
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
					     "_U*_step",    "dl*open",	   "dl*sym",
					     NULL };

	return module_is_go(file) || may_use(file, calls);
}

bool function_reads_return_address(const char *name)
{
	static const char *const globs[] = { "_start",	 "*setjmp*",   "*longjmp*",  "*context*",
					     "*fork*",	 "*clone*",    "*dl*open*",  "*dl*sym*",
					     "_dl_*",	 "_Unwind_*",  "__cxa_*",    "*backtrace*",
					     "*mcount*", "__fentry__", "__restore*", "*morestack*",
					     "*switch*", "*swap*",     "*yield*",    "*resume*",
					     NULL };

	return matches_any(name, globs);
}

/* The only test would be to get killed, so this goes by the version. */
bool release_has_safe_return_probes(const char *release)
{
	return strverscmp(release, "6.11") < 0 || strverscmp(release, "6.13.3") >= 0 ||
	       (strverscmp(release, "6.12.14") >= 0 && strverscmp(release, "6.13") < 0);
}

bool kernel_has_safe_return_probes(void)
{
	struct utsname system;

	return uname(&system) || strcmp(system.machine, "x86_64") != 0 ||
	       release_has_safe_return_probes(system.release);
}

bool is_system_path(const char *path)
{
	static const char *const places[] = { "/usr/", "/lib", "/bin/", "/sbin/", "/nix/store/" };
	g_autofree char *real = realpath(path, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		if (g_str_has_prefix(real ? real : path, places[i]))
			return true;
	}
	return false;
}

bool is_loader_path(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return fnmatch("ld[-.]*so*", name, 0) == 0;
}
