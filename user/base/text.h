/* Text that came from a traced program, a file or a user. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TEXT_REPLACEMENT_CHARACTER 0xfffd

/* Reads one character and moves past it. A byte of invalid UTF-8 reads as U+FFFD. */
uint32_t text_next_character(const char **text);

/* A copy that is safe on a terminal: control characters and invalid UTF-8 become \n, \x1b... */
char *text_printable(const char *text);

/* The candidate that `word` is most likely a slip for, or NULL if none is close. */
const char *text_nearest(const char *word, const char *const *candidates, size_t count);
