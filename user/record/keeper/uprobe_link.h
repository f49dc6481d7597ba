/*
 * A uprobe as a BPF link of its own, with no perf event behind it. It costs less per hit, and many
 * can be detached at once, where perf events go one by one at some 30 ms each.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct uprobe_site {
	uint64_t file_offset;
	uint64_t semaphore_offset; /* of a 16-bit count of attached probes in the file; or 0 */
	uint64_t cookie;
	int32_t pid; /* -1 for every process */
	bool at_return;
};

/* BPF_TRACE_UPROBE_MULTI, which is newer than Debian 12's headers. Programs are loaded for it. */
#define UPROBE_LINK_ATTACH_TYPE 48

/* Needs the privileges to load a program. */
bool uprobe_links_work(void);

/* Returns the link's descriptor, or a negative errno. */
int uprobe_link_create(int program_fd, const char *path, const struct uprobe_site *site);
