#include "base/log.h"

#include <glib.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

static bool log_quiet;

void log_set_quiet(bool quiet)
{
	log_quiet = quiet;
}

bool log_is_quiet(void)
{
	return log_quiet;
}

__attribute__((format(printf, 2, 0))) static void write_line(const char *prefix, const char *format,
							     va_list args)
{
	g_autofree char *raw = g_strdup_vprintf(format, args);
	g_autofree char *line = text_printable(raw);

	(void)fprintf(stderr, "%s%s\n", prefix, line);
}

#define DEFINE_LOG(name, prefix, wanted)                  \
	void name(const char *format, ...)                \
	{                                                 \
		va_list args;                             \
                                                          \
		va_start(args, format);                   \
		if (wanted)                               \
			write_line(prefix, format, args); \
		va_end(args);                             \
	}

DEFINE_LOG(log_progress, "", !log_quiet)
DEFINE_LOG(log_note, "unspool: ", !log_quiet)
DEFINE_LOG(log_warning, "unspool: warning: ", true)
DEFINE_LOG(log_error, "unspool: ", true)
DEFINE_LOG(log_result, "", true)
