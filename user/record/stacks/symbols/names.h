/* What a place in code is called. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct source_frame {
	char *function;
	char *file;	    /* may be NULL */
	int line;	    /* 0 if unknown */
	char *same_code_as; /* another function that has this very code; mostly NULL */
};

/* An array of source_frame that owns their strings: inlined functions first, the real one last. */
GArray *source_frames_new(void);
/* Takes `function`, and copies `file`. */
void source_frames_add(GArray *frames, char *function, const char *file, int line);

/* A linker's name as the programmer wrote it, for the caller to free. */
char *name_demangled(const char *symbol);
