#include "record/stacks/interpreters/interpreters.h"

#include <string.h>

#include "record/stacks/interpreters/python/runtime.h"

const struct interpreter_type *const interpreter_types[INTERPRETER_KINDS] = {
	[INTERPRETER_PYTHON] = &python_type,
};

struct script_code *script_code_new(const struct script_code_event *event)
{
	struct script_code *code;

	if (event->interpreter >= INTERPRETER_KINDS || !interpreter_types[event->interpreter])
		return NULL;
	code = g_malloc0(sizeof(*code) + event->line_table_bytes);
	code->first_line = (int)event->first_line;
	code->interpreter = event->interpreter;
	code->dialect = event->dialect;
	code->line_table_bytes = event->line_table_bytes;
	memcpy(code->line_table, event->line_table, event->line_table_bytes);
	interpreter_types[code->interpreter]->describe(event, code);
	return code;
}

void script_code_free(struct script_code *code)
{
	g_free(code->name);
	g_free(code->file);
	g_free(code);
}
