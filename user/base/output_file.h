/* A file that appears whole or not at all, is private to its owner, and follows no link. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* Writes the contents. Errors of `out` need no checking, though ferror() may cut work short. */
typedef int output_writer(FILE *out, void *context, struct error *err);

struct output_target {
	int dir_fd;	     /* AT_FDCWD, or what a relative path starts from */
	const char *path;    /* "-" is standard output */
	int64_t limit_bytes; /* 0 for none; passing it is -EFBIG */
	int64_t bytes;	     /* out: how many were written */
};

/*
 * Calls `write`, and on success puts the file in place of whatever has its name. Standard output
 * and paths such as /dev/null and /dev/fd/3 are written directly.
 */
int output_write(struct output_target *target, output_writer *write, void *context,
		 struct error *err);

/* The same, for a plain path with no limit. */
int output_write_path(const char *path, output_writer *write, void *context, struct error *err);

/* Whether output_write() would write to this path directly, as it is not a file's. */
bool output_is_stream(const char *path);

/*
 * Opens a private directory, making it if need be. A link in its place is refused. Returns its fd.
 */
int output_directory(int dir_fd, const char *name, struct error *err);
