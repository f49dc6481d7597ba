/* The files that code comes from. Each is opened once, however many processes map it. */
#pragma once

#include <sys/stat.h>

#include "record/stacks/interpreters/interpreters.h"
#include "record/stacks/setup.h"
#include "record/stacks/symbols/module_symbols.h"
#include "record/stacks/symbols/perf_map.h"
#include "record/stacks/unwind/kernel_tables.h"
#include "record/stacks/unwind/table.h"

enum module_kind {
	MODULE_FILE,
	MODULE_UNREADABLE, /* nothing is known but its name */
	MODULE_JIT,	   /* all of one process's generated code */
	MODULE_SCRIPT,
	MODULE_KERNEL,
};

/* A process and its nearest traced ancestors, then zeros. They mostly share its root. */
struct lineage {
	pid_t pids[6];
};

struct module {
	unsigned int references;
	enum module_kind kind;
	char *path, *build_id;
	int64_t id;
	uint32_t segment; /* where it was last defined */

	struct elf_file *file;
	pid_t opened_through;
	struct stat status;
	struct address_range extent, data;
	uint64_t guard_address, guard;
	uint32_t first_chunk;
	struct unwind_table *table;	 /* made when first needed */
	struct interpreter *interpreter; /* mostly NULL */
	unsigned int failed_searches;	 /* for an image within the file */
	struct perf_map *perf_map;	 /* of generated code; may be NULL */
	bool has_ended;			 /* its process will add no more to that */

	/* Made here when first needed, and then used by the symbolizer's thread alone. */
	struct module_symbols *symbols;
};

struct modules;

/* `tables` may be NULL. */
struct modules *modules_new(const struct stacks_setup *setup, struct rules *rules,
			    struct kernel_tables *tables);
void modules_free(struct modules *modules);

/* A new reference to what is mapped; NULL if it is code that the process generated. */
struct module *modules_open(struct modules *modules, const struct lineage *lineage,
			    const struct code_mapping *mapping);

/* The module of the whole file, without a reference. It is MODULE_JIT if the file is not ELF. */
struct module *modules_open_file(struct modules *modules, const struct lineage *lineage,
				 const struct code_mapping *mapping);

/* Closes the modules that nothing has used for a while. */
void modules_trim(struct modules *modules);

/* The rule at one of the module's own addresses. The kernel is given the table around it. */
const struct unwind_rule *modules_rule(struct modules *modules, struct module *module,
				       uint64_t address);

/* Gives the kernel the tables of a file that is yet to be mapped, if it is small. Returns its size.
 */
uint64_t modules_load_early(struct modules *modules, const char *path);

/* Sets up `symbols`, while a process that maps the module can lead to its debug file. */
void modules_prepare_symbols(struct modules *modules, struct module *module, pid_t pid);

/* One that has no file. */
struct module *module_new(enum module_kind kind, const char *path);
struct module *module_ref(struct module *module);
void module_unref(struct module *module);

/* What to add to the module's own addresses in that mapping of its code. */
uint64_t module_bias(const struct module *module, const struct code_mapping *mapping);

/* Whether that memory lies in the pages of the module's code, if it is loaded with that bias. */
bool module_spans(const struct module *module, uint64_t bias, struct address_range range);
