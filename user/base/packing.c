#include "base/packing.h"

#include <glib.h>
#include <string.h>

const char *packing_of(const char head[static PACKING_HEAD_BYTES])
{
	static const struct {
		const char *tool, *magic;
		size_t offset;
	} packings[] = {
		{ "zstd", "\x28\xb5\x2f\xfd", 0 },
		{ "xz", "\3757zXZ", 0 },
		{ "gzip", "\x1f\x8b", 0 },
		{ "bzip2", "BZh", 0 },
		{ "zip", "PK\3\4", 0 },
		{ "tar", "ustar", 257 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(packings); i++) {
		const char *magic = packings[i].magic;

		if (strncmp(head + packings[i].offset, magic, strlen(magic)) == 0)
			return packings[i].tool;
	}
	return NULL;
}
