/*
 * Uprobes and debuggers both write traps into a program's code; record/keeper/debugged.h tells how
 * that can kill it. So a process loses its probes as a debugger attaches, and gets no more.
 */
#pragma once

#include "record/core/recording.h"
#include "record/stacks/symbols/elf_file.h"

/* Whether a debugger sets a breakpoint of its own in a function of this name. */
bool debuggers_break_at(const char *name);

/* The addresses of a dynamic loader's calls of the hook that tells debuggers of new libraries. */
GArray *debugger_hook_calls(const struct elf_file *loader);

/* Whether the process has or had a tracer. Takes NULL. */
bool is_debugged(struct process *process);

/* Until when, on CLOCK_MONOTONIC, the debugger that this event tells of is still starting. */
int64_t debugger_unready_until(const struct recording *recording, const struct event_header *event);

enum probes_fate {
	PROBES_GIVE_WAY,
	PROBES_STAY, /* until the debugger has left */
};

/* Warns, and counts the loss, once for each process. */
void debugger_report(struct recording *recording, struct process *process, enum probes_fate fate);

/* Says once what cannot be made safe. */
void debuggers_announce_probes(struct recording *recording);
