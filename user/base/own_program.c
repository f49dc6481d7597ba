#include "base/own_program.h"

#include <glib.h>
#include <sys/auxv.h>

#define SELF "/proc/self/exe"

char *own_program_neighbour(const char *relative)
{
	g_autofree char *self = g_file_read_link(SELF, NULL);
	g_autofree char *directory = g_path_get_dirname(self ? self : "/");

	return g_canonicalize_filename(relative, directory);
}

/* The kernel gives the loader's address only to a program that it loaded the loader for. */
static char *own_path(const char *in_archive)
{
	return getauxval(AT_BASE) ? g_strdup(SELF) : own_program_neighbour(in_archive);
}

char *own_program_file(void)
{
	return own_path(PORTABLE_PROGRAM);
}

char *own_program_command(void)
{
	return own_path(PORTABLE_LAUNCHER);
}
