/* What a stream can show. Only a terminal gets colour, and lines cut to fit. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct terminal {
	FILE *out;
	int width; /* 0 for no limit */
	bool colour;
};

enum tone {
	TONE_PLAIN,
	TONE_STRONG,
	TONE_FAINT,
	TONE_ACCENT,
	TONE_WARNING,
	TONE_ALARM
};

/* Heeds COLUMNS, NO_COLOR and TERM=dumb. */
struct terminal terminal_of(FILE *out);

/* The width for running text, which has a limit even in a file. */
int terminal_text_width(const struct terminal *terminal);

/* The text must be printable already. */
void terminal_write(const struct terminal *terminal, enum tone tone, const char *printable);

/*
 * Writes any text and a newline, with the cursor at `column`. On a terminal it is wrapped to that
 * column; in a file it stays one line, for grep.
 */
void terminal_write_wrapped(const struct terminal *terminal, enum tone tone, int column,
			    const char *text);
