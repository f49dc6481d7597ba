/*
 * Keeps a source's uprobes on the modules of the traced processes.
 *
 * A probe that is bound to a process leaves others alone, but reaches a new process a moment late.
 * One that is not bound is never late, but traps in every process that runs the file. So it is left
 * unbound only when the whole machine is traced, or when a wrapped app can start processes and the
 * file is not the system's. Either way, a BPF program must begin with probed_thread(), and may be
 * run more than once for one return.
 */
#pragma once

#include "record/sources/probes/hold.h"
#include "record/stacks/symbols/symtab.h"

struct uprobes;

struct probed_module {
	char *path;
	struct elf_file *file;
	bool is_unbound; /* its probes are in every process that runs it */
};

struct uprobes_client {
	/* Whether a file is worth opening. NULL takes all. A wrapped app's program always is. */
	bool (*wants)(void *context, const char *path);
	/* Once for each file. A wrapped app's program and libraries come before they run. */
	void (*on_module)(void *context, struct probed_module *module);
	/*
	 * The rest may be NULL. Whether a module is left unbound in any mode, so as never to be
	 * late.
	 */
	bool (*unbinds)(void *context, const struct probed_module *module);
	/* Whether what this process maps from now on needs no probes. */
	bool (*ignores)(void *context, const struct process *process);
	/* The process could run a module before its probes were in place. */
	void (*on_late)(void *context, pid_t pid);
	/* The process is losing its probes to a debugger. */
	void (*on_debugger)(void *context, const struct event_header *event,
			    const struct process *process);
	bool binds_every_probe;
};

struct probe {
	const char *program; /* given to plan_add_program */
	const char *name;    /* of the function, for a warning if the kernel refuses */
	uint64_t address;    /* as the module's symbols count */
	uint64_t cookie;
	uint64_t semaphore_offset; /* in the file, of a 16-bit count that the kernel keeps; or 0 */
	bool at_return;
	bool counts_nothing; /* so nothing is lost if it comes late */
};

/*
 * For a source's `start`. It follows the processes by itself, and is freed with the sources. With
 * `holds`, a process waits for its probes after each dlopen.
 */
struct uprobes *uprobes_new(struct recording *recording, const struct uprobes_client *client,
			    void *context, struct holds *holds);

/* Also for `start`: has a file probed before any process maps it. */
void uprobes_expect(struct uprobes *uprobes, const char *path);

/* Every module so far, as struct probed_module. Those of a wrapped app are all known at once. */
const GPtrArray *uprobes_modules(const struct uprobes *uprobes);

/*
 * Probes the module wherever it is or will be mapped. Returns false, after a warning, if that
 * cannot be done. A probe that the module has already is not added again.
 */
bool uprobes_add(struct uprobes *uprobes, struct probed_module *module, const struct probe *probe);

/* The same at a function's entry, by its symbol. Returns false quietly if there is none. */
bool uprobes_add_named(struct uprobes *uprobes, struct probed_module *module, const char *program,
		       const char *symbol, uint64_t cookie);

/*
 * Takes away the probes that `matches` picks. They may fire for a moment more, and may be added
 * again.
 */
void uprobes_remove(struct uprobes *uprobes, bool (*matches)(const struct probe *, const void *),
		    const void *context);

/* The module that holds a process's code at *address, which becomes the module's own; or NULL. */
struct probed_module *uprobes_locate(struct uprobes *uprobes, struct process *process,
				     uint64_t *address);

/* Probes the code that the process has at probe.address. */
bool uprobes_add_at(struct uprobes *uprobes, struct process *process, struct probe probe);
