/* The terminal, through ncurses: lines of text that are cut or wrapped to its width. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "output/terminal.h"

enum canvas_key {
	CANVAS_NO_KEY = -1,
	CANVAS_ENTER = '\n',
	CANVAS_ESCAPE = 27,
	CANVAS_BACKSPACE = 127,
	CANVAS_UP = 256,
	CANVAS_DOWN,
	CANVAS_LEFT,
	CANVAS_RIGHT,
	CANVAS_PAGE_UP,
	CANVAS_PAGE_DOWN,
	CANVAS_HOME,
	CANVAS_END,
	CANVAS_OTHER_KEY, /* a resize too */
};

/* Whether $TERM is known, and can move its cursor. */
bool canvas_is_possible(void);

/* Draws on this descriptor, and reads standard input. Returns false if it cannot. */
bool canvas_open(int fd);
void canvas_close(void);

/* An enum canvas_key, or a byte of text. It does not wait. */
int canvas_read_key(void);

int canvas_width(void);
int canvas_height(void);

void canvas_begin(void);
/* The text must be printable. A line that is `marked` is in reverse, over the whole width. */
void canvas_put(int line, enum tone tone, bool is_marked, const char *text);
void canvas_show(void);

/* Adds the text to `lines`, broken at blanks. Lines after the first start with `indent` blanks. */
void canvas_wrap(GPtrArray *lines, const char *text, int indent);
