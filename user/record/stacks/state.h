/* The inside of `struct stacks`. */
#pragma once

#include "record/stacks/aging_table.h"
#include "record/stacks/traces.h"
#include "record/stacks/walk.h"

/* The pieces of a walk that the kernel could not finish. */
struct hand_over {
	struct stack_copy *stack;
	struct unwind_registers registers;
	struct unwind_returns returns;
	uint64_t thread_pointer;
	uint32_t tid, switches; /* see stack_registers_event */
	bool lacks_page;
};

struct stacks {
	struct stacks_setup setup;
	struct rules *rules;
	struct kernel_tables *tables; /* NULL without BPF */
	struct modules *modules;
	struct processes *processes;
	struct locations *locations;
	struct traces *traces;
	struct module *scripts[INTERPRETER_KINDS], *unknown;

	struct aging_table keys;       /* trace */
	struct aging_table codes;      /* script_code */
	struct aging_table pages;      /* of stacks that were handed over, by digest */
	struct aging_table hand_overs; /* those whose last piece is still to come */
	struct aging_table withdrawn;  /* keys of threads that went on before they could be read */
	size_t added_bytes;	       /* to the first two, since their last turn */
	struct walk walk;
};
