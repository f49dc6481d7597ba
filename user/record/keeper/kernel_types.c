#include "record/keeper/kernel_types.h"
#include "base/packing.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_TYPES "/sys/kernel/btf/vmlinux"
#define LARGEST_NAMES (64 << 20)

static char *given_path;
/* Each between two NULs. A search of these is several times faster than parsing the types. */
static GBytes *names;

bool kernel_has_own_types(void)
{
	return access(OWN_TYPES, R_OK) == 0;
}

const char *kernel_types_path(void)
{
	return given_path ? given_path : kernel_has_own_types() ? OWN_TYPES : NULL;
}

/* The kernel gives a page at a time, so the types before the names are left unread. */
static GBytes *read_own_names(void)
{
	int fd = open(OWN_TYPES, O_RDONLY | O_CLOEXEC);
	struct btf_header header;
	size_t size = 0;
	ssize_t got = 1;
	char *text;

	if (fd < 0)
		return NULL;
	if (read(fd, &header, sizeof(header)) != sizeof(header))
		header.str_len = 0;
	text = g_malloc(MIN(header.str_len, LARGEST_NAMES));
	while (size < MIN(header.str_len, LARGEST_NAMES) && got > 0) {
		got = pread(fd, text + size, MIN(header.str_len, LARGEST_NAMES) - size,
			    (off_t)(header.hdr_len + header.str_off + size));
		size += (size_t)MAX(got, 0);
	}
	close(fd);
	return g_bytes_new_take(text, size);
}

bool kernel_types_have(const char *name)
{
	g_autofree char *wanted = g_strconcat(" ", name, NULL);
	const size_t length = strlen(wanted) + 1;

	if (!names)
		names = read_own_names();
	wanted[0] = '\0';
	return names && g_bytes_get_size(names) &&
	       memmem(g_bytes_get_data(names, NULL), g_bytes_get_size(names), wanted, length);
}

static int explain_unreadable(const char *path, struct error *err)
{
	char start[PACKING_HEAD_BYTES] = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || read(fd, start, sizeof(start) - 1) < 0)
		return fail(err, -errno, "cannot read '%s': %s; check --btf", path,
			    strerror(errno));
	close(fd);
	if (packing_of(start))
		return fail(err, -EINVAL, "'%s' is packed with %s; unpack it for --btf", path,
			    packing_of(start));
	if (g_str_has_prefix(start, "\177ELF"))
		return fail(err, -EINVAL,
			    "'%s' has no BTF; make that with `pahole --btf_encode_detached FILE` "
			    "from the kernel's debug information",
			    path);
	return fail(err, -EINVAL, "'%s' is not BTF, or is cut short; fetch or make it again", path);
}

int kernel_types_give(const char *path, struct error *err)
{
	const struct btf_header *header;
	struct stat status;
	struct btf *btf;
	bool is_kernels;
	__u32 size;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return fail(err, -EINVAL, "'%s' is not a file; give --btf the BTF file itself",
			    path);
	libbpf_set_print(NULL);
	btf = btf__parse(path, NULL);
	if (!btf)
		return explain_unreadable(path, err);
	is_kernels = btf__find_by_name_kind(btf, "task_struct", BTF_KIND_STRUCT) > 0 &&
		     btf__find_by_name_kind(btf, "mount", BTF_KIND_STRUCT) > 0;
	if (is_kernels && !kernel_has_own_types()) {
		header = btf__raw_data(btf, &size);
		names = g_bytes_new((const char *)header + header->hdr_len + header->str_off,
				    header->str_len);
		given_path = g_strdup(path);
	}
	btf__free(btf);
	return is_kernels ? 0
			  : fail(err, -EINVAL,
				 "'%s' does not have all of a kernel's types; give --btf the "
				 "whole BTF of vmlinux",
				 path);
}
