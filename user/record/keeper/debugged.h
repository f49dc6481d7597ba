/*
 * Finds the processes from which a uprobe must not be taken.
 *
 * A debugger that breaks where a uprobe is takes the probe's trap for the program's own
 * instruction, and writes it back later. That does no harm while the probe is there, and kills the
 * process once it is gone. So a probe stays for as long as a debugger may have seen it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The machine's processes that have a tracer. It starts zeroed. */
struct debugged_list {
	GArray *pids;
	int64_t listed_ns;
};

/* One that has a tracer and the probe, which is for `pid` or with -1 for all; or 0. */
pid_t debugged_with_probe(struct debugged_list *list, pid_t pid, uint64_t inode);

/* Whether any user of ptrace but the holder is attached. */
bool has_debugger(pid_t pid);
