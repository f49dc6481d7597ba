#include "base/procfs_maps.h"

#include <stdlib.h>
#include <string.h>

#include "base/procfs.h"

/* start-end permissions offset major:minor inode path */
static bool parse_line(char *line, struct code_mapping *mapping, bool *is_code)
{
	mapping->start = strtoull(line, &line, 16);
	if (*line != '-')
		return false;
	mapping->end = strtoull(line + 1, &line, 16);
	if (strlen(line) < 6)
		return false;
	*is_code = line[3] == 'x';
	mapping->file_offset = strtoull(line + 5, &line, 16);
	mapping->device_major = strtoul(line, &line, 16);
	if (*line != ':')
		return false;
	mapping->device_minor = strtoul(line + 1, &line, 16);
	mapping->inode = strtoull(line, &line, 10);
	mapping->path = line + strspn(line, " ");
	return true;
}

void procfs_each_mapping(int fd, mapping_visitor *visit, void *context)
{
	g_autofree char *text = procfs_read_fd(fd, SIZE_MAX, NULL);
	struct code_mapping mapping;
	bool is_code;

	for (char *rest = text; rest;) {
		if (!parse_line(strsep(&rest, "\n"), &mapping, &is_code))
			continue;
		visit(&mapping, is_code, context);
	}
}
