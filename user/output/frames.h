/* A stack of the model, for showing. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

#include "output/terminal.h"

struct shown_frame {
	char *function;
	char *place; /* "file.c:12", else the module */
	bool kernel;
	bool is_interpreter; /* Python's own C code, in a stack that has Python's frames */
	bool is_caller;	     /* the first of the program's own */
	bool is_libc;	     /* or other code that starts a thread */
};

/* An array of struct shown_frame, leaf first. It is empty for NULL or an unknown id. */
GArray *frames_read(sqlite3 *db, sqlite3_value *stack_id);

/* Writes the stack under a table's row: on one line, or with `full` a line for each frame. */
void frames_write(const struct terminal *terminal, const char *label, const GArray *frames,
		  bool full);
