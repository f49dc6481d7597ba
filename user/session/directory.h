/* Where a session goes, and what it is called. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"

struct session_setup {
	const char *parent_dir;	     /* made if missing */
	const char *app_name;	     /* any text; made fit for a file name */
	const char *config_name;     /* "Default" or "Threading" */
	int64_t storage_limit_bytes; /* 0 for none */
	int64_t reserved_bytes;	     /* the part of that limit that raw/ must leave to saves */
	bool is_endless;	     /* a full disk costs data, and does not end the recording */
};

/* Refuses an output path that the user gave, if it holds a character that msprof forbids. */
int session_check_output_path(const char *path, struct error *err);

/* Makes a new, private directory, and returns a descriptor of it. `path` is for g_free. */
int session_make_directory(const struct session_setup *setup, const struct tm *now, char **path,
			   struct error *err);

/* Brings `path` up to date if the directory was moved. Returns false if it was removed. */
bool session_follow_directory(int dir_fd, char **path);
