#include "record/keeper/target_files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ANY_INODE 0

/* Takes an O_PATH descriptor, so that a device or a FIFO in a file's place is never opened. */
static int reopen_regular(int path_fd, uint64_t inode)
{
	struct stat status;
	char path[64];
	int fd = -ESTALE;

	if (path_fd < 0)
		return -errno;
	/* An overlay file system may keep a layer's number in the high bits. */
	if (fstat(path_fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    (inode == ANY_INODE || (uint32_t)status.st_ino == (uint32_t)inode)) {
		g_snprintf(path, sizeof(path), "/proc/self/fd/%d", path_fd);
		fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			fd = -errno;
	}
	close(path_fd);
	return fd;
}

static int open_under_root(pid_t pid, const char *path, uint64_t inode)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	char root_path[64];
	int root;
	int fd;

	g_snprintf(root_path, sizeof(root_path), "/proc/%d/root", pid);
	root = open(root_path, O_PATH | O_CLOEXEC);
	if (root < 0)
		return -errno;
	fd = reopen_regular((int)syscall(SYS_openat2, root, path, &how, sizeof(how)), inode);
	close(root);
	return fd;
}

int open_mapped_file(pid_t pid, uint64_t start, uint64_t end, uint64_t inode, const char *path)
{
	char link[96];
	int fd;

	g_snprintf(link, sizeof(link), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
	fd = reopen_regular(open(link, O_PATH | O_CLOEXEC), inode);
	if (fd < 0 && path[0] == '/')
		fd = open_under_root(pid, path, inode);
	/* The process is gone, and the inode tells whether this is still its file. */
	if (fd < 0 && path[0] == '/')
		fd = reopen_regular(open(path, O_PATH | O_CLOEXEC), inode);
	return fd;
}

/* Pass the result of the read. If that is negative, this returns its errno. */
static int memory_file(const char *text, ssize_t size)
{
	int copy = size < 0 ? -errno : memfd_create("unspool", MFD_CLOEXEC);

	if (copy >= 0 && pwrite(copy, text, (size_t)size, 0) != size) {
		close(copy);
		return -ENOMEM;
	}
	return copy;
}

/* Takes over fd. */
static int copy_to_memory(int fd)
{
	char text[4096];
	int copy = memory_file(text, read(fd, text, sizeof(text)));

	close(fd);
	return copy;
}

static int copy_link_to_memory(const char *path)
{
	char text[PATH_MAX];

	return memory_file(text, readlink(path, text, sizeof(text)));
}

int open_process_file(pid_t pid, const char *name)
{
	static const char *const allowed[] = { "maps",	  "mem",     "status", "cmdline",
					       "environ", "io",	     "cgroup", "auxv",
					       "cwd",	  "syscall", NULL };
	char path[64];
	int fd;

	if (!g_strv_contains(allowed, name))
		return -EINVAL;
	g_snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	/*
	 * Give only its path: a descriptor would bypass the permissions of the directories above
	 * it.
	 */
	if (g_str_equal(name, "cwd"))
		return copy_link_to_memory(path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	/* The right to these is checked at each read, and not at the opening. */
	return g_str_equal(name, "io") || g_str_equal(name, "syscall") ? copy_to_memory(fd) : fd;
}

int open_in_process_root(pid_t pid, const char *path)
{
	return open_under_root(pid, path, ANY_INODE);
}
