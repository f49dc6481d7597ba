/* Debug files from debuginfod servers. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

/*
 * Asks the servers in DEBUGINFOD_URLS, if it is set and the client library is installed. NULL if
 * they have no such file or do not answer. `name` is for messages.
 */
struct elf_file *debug_file_download(const char *build_id, const char *name);
