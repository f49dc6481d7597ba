/* Looks names up on a thread of its own, since reading a module's DWARF can take seconds. */
#pragma once

#include "record/stacks/modules.h"

enum symbol_question {
	ASK_FRAMES,
	ASK_VARIABLE,
};

/* The asker keeps the module alive until it has the answer. */
struct symbol_job {
	enum symbol_question question;
	struct module *module;
	uint64_t address;
	void *owner;
	int64_t process_id, process_address; /* of a variable */

	GArray *frames; /* source_frame */
	char *variable; /* NULL if there is none */
};

struct symbolizer;

struct symbolizer *symbolizer_new(void);
/* All answers have been taken. */
void symbolizer_free(struct symbolizer *symbolizer);

void symbolizer_ask(struct symbolizer *symbolizer, const struct symbol_job *job);

/* The next answer, for symbol_job_free. NULL if none is ready or, with `wait`, none is due. */
struct symbol_job *symbolizer_take(struct symbolizer *symbolizer, bool wait);
void symbol_job_free(struct symbol_job *job);
