#include "base/error.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>

static volatile sig_atomic_t has_hit_file_size;
static const char *denial_text;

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

static void on_file_size(int number G_GNUC_UNUSED)
{
	has_hit_file_size = true;
}

void error_watch_file_size(void)
{
	sigaction(SIGXFSZ,
		  &(struct sigaction){ .sa_handler = on_file_size, .sa_flags = SA_RESTART }, NULL);
}

bool error_hit_file_size(void)
{
	return has_hit_file_size;
}

void error_explain_denials(const char *text)
{
	denial_text = text;
}

static unsigned long long limit_of(int resource)
{
	struct rlimit limit = { 0 };

	getrlimit(resource, &limit);
	return limit.rlim_cur;
}

void error_name_limit(struct error *err, int rc)
{
	const char *remedy = g_strrstr(err->message, "; ") ?: strchr(err->message, '\0');
	const int cause = (int)(remedy - err->message);

	if (rc == -EMFILE)
		error_set(err, "%.*s; raise `ulimit -n`, which allows only %llu descriptors", cause,
			  err->message, limit_of(RLIMIT_NOFILE));
	/* SQLite reports any failed write as an I/O error. */
	else if ((rc == -EFBIG || rc == -EIO) && has_hit_file_size)
		error_set(err, "%.*s; raise `ulimit -f`, which limits a file to %llu bytes", cause,
			  err->message, limit_of(RLIMIT_FSIZE));
	else if ((rc == -EACCES || rc == -EPERM) && denial_text &&
		 strstr(err->message, strerror(-rc)) && !strstr(err->message, denial_text))
		error_set(err, "%.*s, as %s", cause, err->message, denial_text);
}
