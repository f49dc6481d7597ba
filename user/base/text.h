/* Text that came from a traced program, a file or a user. */
#pragma once

#include <stddef.h>

/* A copy that is safe on a terminal: control characters and invalid UTF-8 become \n, \x1b... */
char *text_printable(const char *text);

/* The candidate that `word` is most likely a slip for, or NULL if none is close. */
const char *text_nearest(const char *word, const char *const *candidates, size_t count);
