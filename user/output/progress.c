#include "output/progress.h"

#include <glib.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "output/format.h"
#include "output/terminal.h"

enum {
	PATIENCE_US = 500000,
	TICK_US = 200000,
	CLOCK_WIDTH = 12
};

static struct {
	GMutex lock;
	GCond ended;
	GThread *ticker;
	char *words; /* NULL tells the ticker to stop */
} progress;

static void draw(gint64 elapsed_us)
{
	bool has_clock = !g_str_has_suffix(progress.words, ".");
	g_autofree char *words = format_fitted(
		progress.words, terminal_of(stderr).width - (has_clock ? CLOCK_WIDTH : 1));

	fprintf(stderr, has_clock ? "\r\033[K%s… %.1f s" : "\r\033[K%s", words,
		(double)elapsed_us / G_USEC_PER_SEC);
}

static void *tick(G_GNUC_UNUSED void *unused)
{
	gint64 start = g_get_monotonic_time();
	gint64 next = start + PATIENCE_US;
	bool drawn = false;

	g_mutex_lock(&progress.lock);
	while (progress.words) {
		if (g_cond_wait_until(&progress.ended, &progress.lock, next) || !progress.words)
			continue;
		draw(g_get_monotonic_time() - start);
		drawn = true;
		next = g_get_monotonic_time() + TICK_US;
	}
	g_mutex_unlock(&progress.lock);
	if (drawn)
		fputs("\r\033[K", stderr);
	return NULL;
}

static bool is_watched(void)
{
	return !log_is_quiet() && g_strcmp0(getenv("TERM"), "dumb") != 0 &&
	       tcgetpgrp(STDERR_FILENO) == getpgrp();
}

static void set_words(char *words)
{
	g_mutex_lock(&progress.lock);
	g_free(progress.words);
	progress.words = words;
	g_cond_signal(&progress.ended);
	g_mutex_unlock(&progress.lock);
}

void progress_show(const char *format, ...)
{
	g_autofree char *words = NULL;
	va_list args;

	if (!is_watched())
		return;
	va_start(args, format);
	words = g_strdup_vprintf(format, args);
	va_end(args);
	set_words(text_printable(words));
	if (!progress.ticker)
		progress.ticker = g_thread_try_new("progress", tick, NULL, NULL);
}

void progress_end(void)
{
	set_words(NULL);
	if (progress.ticker)
		g_thread_join(g_steal_pointer(&progress.ticker));
}
