/* Where this program is. In a portable archive, /proc/self/exe is the archive's dynamic loader. */
#pragma once

/* From the archive's bin/ or libexec/. The loader has the name that the process is to have. */
#define PORTABLE_LAUNCHER "../bin/unspool"
#define PORTABLE_LOADER "../libexec/unspool"
#define PORTABLE_PROGRAM "../lib/unspool/unspool"
#define PORTABLE_LIBRARIES "../lib/unspool/runtime"

/* These return a path for g_free. */

/* A file by its path from the program's directory. */
char *own_program_neighbour(const char *relative);
/* The file that holds this code. */
char *own_program_file(void);
/* What starts it again, for as long as this process lives. */
char *own_program_command(void);
