#include "record/stacks/symbols/download.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "record/stacks/symbols/debug_file.h"

/* As in the client library, a server has DEBUGINFOD_TIMEOUT seconds for each 100 KiB. */
#define DEFAULT_TIMEOUT_S 10
#define LEAST_BYTES (100 << 10)
#define NOTE_AFTER_NS NS_PER_S
#define REMEMBERED_MINUTES 10

#define CLIENT_FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

static atomic_bool has_given_up;

static _Thread_local struct {
	const char *name;
	int64_t start_ns, progress_ns;
	long bytes; /* at progress_ns */
	bool is_noted, timed_out;
} request;

static int timeout_s(void)
{
	gint64 seconds;

	if (g_ascii_string_to_signed(g_getenv(DEBUGINFOD_TIMEOUT_ENV_VAR) ?: "", 10, INT_MIN,
				     INT_MAX, &seconds, NULL))
		return seconds > 0 ? (int)seconds : INT_MAX;
	return DEFAULT_TIMEOUT_S;
}

/* Called at least once a second. Returning other than 0 ends the request. */
static int on_progress(debuginfod_client *client G_GNUC_UNUSED, long bytes, long size G_GNUC_UNUSED)
{
	const int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (bytes - request.bytes >= LEAST_BYTES) {
		request.bytes = bytes;
		request.progress_ns = now;
	}
	if (!request.is_noted && now - request.start_ns >= NOTE_AFTER_NS) {
		log_note("waiting for debuginfod to send the symbols of %s", request.name);
		request.is_noted = true;
	}
	request.timed_out |= (now - request.progress_ns) / NS_PER_S >= timeout_s();
	return request.timed_out || has_given_up;
}

/* A file whose age says when these servers last failed to answer within this timeout. */
static char *failure_path(const char *servers)
{
	g_autofree char *name =
		g_strdup_printf("debuginfod-%08x-%d", g_str_hash(servers), timeout_s());

	return g_build_filename(g_get_user_cache_dir(), "unspool", name, NULL);
}

static void give_up(const char *when)
{
	if (!atomic_exchange(&has_given_up, true))
		log_warning(
			"debuginfod %s not answer within %d s, and is left alone for %d minutes,"
			" so some names may be missing; check DEBUGINFOD_URLS, or raise"
			" DEBUGINFOD_TIMEOUT",
			when, timeout_s(), REMEMBERED_MINUTES);
}

static void recall_failure(const char *servers)
{
	g_autofree char *path = failure_path(servers);
	struct stat status;

	if (stat(path, &status) == 0 &&
	    labs(time(NULL) - status.st_mtime) < REMEMBERED_MINUTES * 60)
		give_up("recently did");
}

/* With no cache directory to write to, it is remembered for this run alone. */
static void remember_failure(const char *servers)
{
	g_autofree char *path = failure_path(servers);
	g_autofree char *directory = g_path_get_dirname(path);

	give_up("did");
	g_mkdir_with_parents(directory, 0700);
	g_file_set_contents(path, "", 0, NULL);
}

/* Where the client library keeps the file. It cannot be asked to look there alone. */
static char *cached_path(const char *build_id)
{
	g_autofree char *usual =
		g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);

	return g_build_filename(g_getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR) ?: usual, build_id,
				"debuginfo", NULL);
}

/*
 * Version 0.188 takes a request that was ended for "no such file", and caches that as an empty one.
 */
static void forget_miss(const char *build_id)
{
	g_autofree char *path = cached_path(build_id);
	struct stat status;

	if (lstat(path, &status) == 0 && status.st_size == 0)
		unlink(path);
}

/* The client brings in an HTTP and a TLS library, so it is loaded only when it is wanted. */
static struct elf_file *ask(const char *servers, const char *build_id, const char *name)
{
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
	debuginfod_client *client = library ? CLIENT_FUNCTION(library, debuginfod_begin)() : NULL;
	const int64_t now = clock_ns(CLOCK_MONOTONIC);
	int fd;

	if (!client)
		return NULL;
	request = (__typeof__(request)){ .name = name, .start_ns = now, .progress_ns = now };
	CLIENT_FUNCTION(library, debuginfod_set_progressfn)(client, on_progress);
	fd = CLIENT_FUNCTION(library, debuginfod_find_debuginfo)(
		client, (const unsigned char *)build_id, 0, NULL);
	CLIENT_FUNCTION(library, debuginfod_end)(client);
	if (fd == -ETIME || (fd < 0 && request.timed_out))
		remember_failure(servers);
	if (fd < 0 && has_given_up)
		forget_miss(build_id);
	return elf_file_take(fd);
}

struct elf_file *debug_file_download(const char *build_id, const char *name)
{
	const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR);
	const struct debug_query query = { .build_id = build_id };
	g_autofree char *cached = NULL;
	struct elf_file *file;

	if (!build_id || !servers || !*servers)
		return NULL;
	recall_failure(servers);
	cached = cached_path(build_id);
	file = has_given_up ? elf_file_open(cached) : ask(servers, build_id, name);
	if (debug_file_matches(&query, file))
		return file;
	elf_file_close(file);
	return NULL;
}
