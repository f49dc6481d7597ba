/* A session in a directory of its own, for tests that write one by hand. */
#pragma once

#include <criterion/criterion.h>
#include <ftw.h>
#include <glib.h>
#include <stdio.h>

#include "session/writer.h"

static char *scratch_dir;
static struct error failure;

#define MUST(call) cr_assert((call) >= 0, "%s", failure.message)

static inline void make_scratch(void)
{
	scratch_dir = g_dir_make_tmp("unspool-test-XXXXXX", NULL);
	cr_assert(scratch_dir);
}

static inline int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			       int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	return remove(path);
}

static inline void remove_scratch(void)
{
	nftw(scratch_dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	g_free(scratch_dir);
}

/* `path` is for g_free. */
static inline struct session_writer *start_session(int64_t limit_bytes, char **path)
{
	struct session_setup setup = { .parent_dir = scratch_dir,
				       .app_name = "app",
				       .config_name = "Default",
				       .storage_limit_bytes = limit_bytes };
	struct session_writer *writer;

	MUST(session_create(&setup, &writer, &failure));
	*path = g_strdup(session_path(writer));
	return writer;
}

static inline void put_file(const char *path, const char *bytes, size_t size)
{
	FILE *file = fopen(path, "we");

	cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}
