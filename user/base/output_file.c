#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	BUFFER_BYTES = 256 * 1024
};

struct sink {
	struct output_target *target;
	int fd;
	int error; /* the first errno */
};

static ssize_t sink_write(void *cookie, const char *bytes, size_t size)
{
	struct sink *sink = cookie;
	struct output_target *target = sink->target;
	size_t done = 0;

	if (!sink->error && target->limit_bytes &&
	    target->bytes + (int64_t)size > target->limit_bytes)
		sink->error = EFBIG;
	while (!sink->error && done < size) {
		const ssize_t count = write(sink->fd, bytes + done, size - done);

		if (count >= 0)
			done += count;
		else if (errno != EINTR)
			sink->error = errno;
	}
	target->bytes += (int64_t)done;
	return sink->error ? 0 : (ssize_t)size;
}

static int cannot_write(const char *path, int code, struct error *err)
{
	return fail(err, -code, "cannot write %s: %s; %s", path, strerror(code),
		    code == ENOSPC || code == EDQUOT ? "free some space, or choose another place"
						     : "choose another place");
}

static int fill(int fd, struct output_target *target, output_writer *write, void *context,
		struct error *err)
{
	struct sink sink = { .target = target, .fd = fd };
	g_autofree char *buffer = g_malloc(BUFFER_BYTES);
	FILE *out = fopencookie(&sink, "w", (cookie_io_functions_t){ .write = sink_write });
	int rc;

	if (!out)
		return cannot_write(target->path, errno, err);
	setvbuf(out, buffer, _IOFBF, BUFFER_BYTES);
	__fsetlocking(out, FSETLOCKING_BYCALLER);
	rc = write(out, context, err);
	fclose(out);
	return sink.error ? cannot_write(target->path, sink.error, err) : rc;
}

static bool is_standard_output(const char *path)
{
	return g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
}

bool output_is_stream(const char *path)
{
	struct stat status;

	if (is_standard_output(path) || g_str_equal(path, "/dev/stderr") ||
	    g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/self/fd/"))
		return true;
	return g_path_is_absolute(path) && lstat(path, &status) == 0 && S_ISCHR(status.st_mode);
}

static int write_stream(struct output_target *target, output_writer *write, void *context,
			struct error *err)
{
	int fd, rc;

	if (is_standard_output(target->path)) {
		fflush(stdout);
		return fill(STDOUT_FILENO, target, write, context, err);
	}
	fd = open(target->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return cannot_write(target->path, errno, err);
	rc = fill(fd, target, write, context, err);
	close(fd);
	return rc;
}

/*
 * A file with no name leaves nothing behind if we are killed, but not every file system has them.
 */
static int open_unnamed(int dir_fd, const char *folder)
{
	if (access("/proc/self/fd", X_OK) != 0)
		return -1;
	return openat(dir_fd, folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
}

static int give_name(int fd, int dir_fd, const char *name)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);

	return linkat(AT_FDCWD, link, dir_fd, name, AT_SYMLINK_FOLLOW);
}

static int write_file(struct output_target *target, output_writer *write, void *context,
		      struct error *err)
{
	g_autofree char *folder = g_path_get_dirname(target->path);
	g_autofree char *draft = g_strdup_printf("%s/.unspool-%08x", folder, g_random_int());
	const int dir_fd = target->dir_fd;
	int fd = open_unnamed(dir_fd, folder);
	const bool unnamed = fd >= 0;
	int rc;

	if (!unnamed)
		fd = openat(dir_fd, draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
	if (fd < 0)
		return cannot_write(target->path, errno, err);

	rc = fill(fd, target, write, context, err);
	if (rc == 0 && unnamed && give_name(fd, dir_fd, draft) != 0)
		rc = cannot_write(target->path, errno, err);
	if (close(fd) != 0 && rc == 0)
		rc = cannot_write(target->path, errno, err);
	if (rc == 0 && renameat(dir_fd, draft, dir_fd, target->path) != 0)
		rc = cannot_write(target->path, errno, err);
	if (rc < 0)
		unlinkat(dir_fd, draft, 0);
	return rc;
}

int output_write(struct output_target *target, output_writer *write, void *context,
		 struct error *err)
{
	target->bytes = 0;
	if (output_is_stream(target->path))
		return write_stream(target, write, context, err);
	return write_file(target, write, context, err);
}

int output_write_path(const char *path, output_writer *write, void *context, struct error *err)
{
	struct output_target target = { .dir_fd = AT_FDCWD, .path = path };

	return output_write(&target, write, context, err);
}

int output_directory(int dir_fd, const char *name, struct error *err)
{
	int fd;

	if (mkdirat(dir_fd, name, 0700) != 0 && errno != EEXIST)
		return cannot_write(name, errno, err);
	fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd >= 0)
		return fd;
	if (errno == ENOTDIR || errno == ELOOP)
		return fail(err, -errno, "%s is a link or a file, not a directory; remove it",
			    name);
	return cannot_write(name, errno, err);
}
