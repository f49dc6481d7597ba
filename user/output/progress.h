/*
 * One line on standard error that says what long work is doing. It shows only on a terminal, in
 * the foreground, when not quiet, and once the work has taken half a second.
 */
#pragma once

/* Starts the line, or changes its words. A clock ticks after them, unless they end in a stop. */
void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Wipes the line. Call it before printing anything else; it is harmless if none shows. */
void progress_end(void);
