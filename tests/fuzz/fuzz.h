/* What the fuzz targets share. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A new descriptor of a file in memory that holds the input. */
static inline int input_as_file(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);

	g_assert(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
	return fd;
}
