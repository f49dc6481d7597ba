#include "record/keeper/map_call.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <glib.h>
#include <unistd.h>

int map_call_make(int map_fd, struct map_call *call, void *keys, void *values)
{
	void *from = call->position ? &call->position : NULL;
	int rc;

	switch (call->operation) {
	case MAP_LOOKUP:
		return bpf_map_lookup_elem(map_fd, keys, values);
	case MAP_UPDATE:
		return bpf_map_update_elem(map_fd, keys, values, BPF_ANY);
	case MAP_DELETE:
		return bpf_map_delete_elem(map_fd, keys);
	case MAP_READ_BATCH:
		rc = bpf_map_lookup_batch(map_fd, from, &call->position, keys, values, &call->count,
					  NULL);
		break;
	case MAP_TAKE_BATCH:
		rc = bpf_map_lookup_and_delete_batch(map_fd, from, &call->position, keys, values,
						     &call->count, NULL);
		break;
	default:
		rc = -EINVAL;
	}
	if (rc && rc != -ENOENT)
		call->count = 0;
	return rc;
}

static ssize_t key_bytes(const struct map_call *call)
{
	return (ssize_t)call->count * call->key_size;
}

static ssize_t value_bytes(const struct map_call *call)
{
	return call->operation == MAP_DELETE ? 0 : (ssize_t)call->count * call->value_size;
}

bool map_call_write(int file, const struct map_call *call, const void *keys, const void *values)
{
	return pwrite(file, keys, (size_t)key_bytes(call), 0) == key_bytes(call) &&
	       pwrite(file, values, (size_t)value_bytes(call), key_bytes(call)) ==
		       value_bytes(call);
}

bool map_call_read(int file, const struct map_call *call, void *keys, void *values)
{
	return pread(file, keys, (size_t)key_bytes(call), 0) == key_bytes(call) &&
	       pread(file, values, (size_t)value_bytes(call), key_bytes(call)) == value_bytes(call);
}

static bool fits_map(int map_fd, const struct map_call *call)
{
	struct bpf_map_info info = { 0 };
	__u32 size = sizeof(info);

	if (bpf_obj_get_info_by_fd(map_fd, &info, &size))
		return false;
	if (info.type == BPF_MAP_TYPE_PERCPU_ARRAY)
		info.value_size = (info.value_size + 7) / 8 * 8 * (__u32)libbpf_num_possible_cpus();
	return call->key_size == info.key_size && call->count >= 1 &&
	       call->count <= (call->operation >= MAP_READ_BATCH ? MAP_BATCH_MOST : 1) &&
	       (call->operation == MAP_DELETE || call->value_size == info.value_size);
}

int map_call_serve(int map_fd, struct map_call *call, int file)
{
	g_autofree void *keys = NULL;
	g_autofree void *values = NULL;
	int rc;

	if (!fits_map(map_fd, call))
		return -EINVAL;
	keys = g_malloc0((size_t)key_bytes(call));
	values = g_malloc0((size_t)value_bytes(call));
	if (call->operation < MAP_READ_BATCH && !map_call_read(file, call, keys, values))
		return -EIO;
	rc = map_call_make(map_fd, call, keys, values);
	return map_call_write(file, call, keys, values) ? rc : -EIO;
}
