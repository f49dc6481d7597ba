#include "record/threads/objects.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

static void append_endpoint(GString *text, int family, const void *address, unsigned int port)
{
	char host[INET6_ADDRSTRLEN] = "?";

	inet_ntop(family, address, host, sizeof(host));
	g_string_append_printf(text, family == AF_INET6 ? "[%s]:%u" : "%s:%u", host, port);
}

static char *socket_name(const struct object_event *object)
{
	GString *text;

	if (object->family != AF_INET && object->family != AF_INET6)
		return g_strdup_printf("%s:[%llu]", object->family == AF_UNIX ? "unix" : "socket",
				       object->inode);
	if (object->socket_type == SOCK_STREAM)
		text = g_string_new("tcp ");
	else
		text = g_string_new(object->socket_type == SOCK_DGRAM ? "udp " : "ip ");
	append_endpoint(text, object->family, object->local_address, object->local_port);
	if (object->remote_port) {
		g_string_append(text, "->");
		append_endpoint(text, object->family, object->remote_address,
				ntohs(object->remote_port));
	}
	return g_string_free(text, FALSE);
}

char *object_name(const struct object_event *object)
{
	size_t size = MIN(object->names_size, sizeof(object->names));
	unsigned int names = 0;
	GString *path;

	if (S_ISSOCK(object->mode))
		return socket_name(object);
	if (S_ISFIFO(object->mode) && !object->is_rooted)
		return g_strdup_printf("pipe:[%llu]", object->inode);

	path = g_string_new(NULL);
	for (size_t at = 0; at < size; names++) {
		size_t length = strnlen(object->names + at, size - at);

		g_string_prepend_len(path, object->names + at, (gssize)length);
		g_string_prepend_c(path, '/');
		at += length + 1;
	}
	if (object->is_rooted && !names)
		g_string_assign(path, "/");
	else if (!object->is_rooted && names == 1)
		g_string_erase(path, 0, 1); /* not in any directory, such as [eventfd] */
	else if (!object->is_rooted)
		g_string_prepend(path, "...");
	return g_string_free(path, FALSE);
}

void on_object_event(struct thread *thread, const struct object_event *event)
{
	g_free(thread->object);
	thread->object = object_name(event);
}

const char *thread_object(struct recording *recording, const struct thread *thread)
{
	if (!thread->object)
		recording_count_loss(
			recording, "order_of_objects", 1,
			"these waits or calls came before the name of their file, and have none");
	return thread->object;
}
