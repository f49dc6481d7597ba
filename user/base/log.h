/* Lines on standard error. Control characters in them are escaped. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE __attribute__((format(printf, 1, 2)))

void log_set_quiet(bool quiet);
bool log_is_quiet(void);

/* The bare line, unless quiet. */
void log_progress(const char *format, ...) PRINTF_LIKE;
/* "unspool: ...", unless quiet. */
void log_note(const char *format, ...) PRINTF_LIKE;
/* "unspool: warning: ..." */
void log_warning(const char *format, ...) PRINTF_LIKE;
/* "unspool: ..." */
void log_error(const char *format, ...) PRINTF_LIKE;
/* The bare line, even when quiet. */
void log_result(const char *format, ...) PRINTF_LIKE;
