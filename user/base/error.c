#include "base/error.h"

#include <glib.h>
#include <stdarg.h>

void error_set(struct error *err, const char *format, ...)
{
	/* Formatted aside, so that a caller may quote the earlier message. */
	char message[sizeof(err->message)];
	va_list args;

	va_start(args, format);
	g_vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	g_strlcpy(err->message, message, sizeof(err->message));
}
