#include "watch/feed.h"

#include <errno.h>
#include <sys/socket.h>

void feed_init(struct feed *feed, const struct watch_link *link)
{
	const struct checkpoint start = { .position.segment = 1 };

	*feed = (struct feed){ .link = link,
			       .tail = session_tail_new(link->session_fd),
			       .checkpoints = g_array_new(false, false, sizeof(start)) };
	g_array_append_val(feed->checkpoints, start);
}

void feed_clear(struct feed *feed)
{
	session_tail_free(feed->tail);
	g_array_unref(feed->checkpoints);
}

bool feed_receive(struct feed *feed, record_visitor *visit, void *context)
{
	struct bulletin bulletin;
	bool has_news = false;
	ssize_t size;

	while ((size = recv(feed->link->socket_fd, &bulletin, sizeof(bulletin), MSG_DONTWAIT)) >
	       0) {
		const struct checkpoint checkpoint = { bulletin.now_ns, bulletin.end };

		g_array_append_val(feed->checkpoints, checkpoint);
		feed->latest = bulletin;
		has_news = true;
	}
	feed->has_ended = size == 0 || (errno != EAGAIN && errno != EINTR);
	if (has_news)
		session_tail_read(feed->tail, feed->latest.end, visit, context);
	return has_news;
}

void feed_send(const struct feed *feed, const struct watch_request *request)
{
	send(feed->link->socket_fd, request, sizeof(*request), MSG_DONTWAIT | MSG_NOSIGNAL);
}

static guint index_at(const struct feed *feed, int64_t time_ns)
{
	guint index = 0;

	while (index + 1 < feed->checkpoints->len &&
	       g_array_index(feed->checkpoints, struct checkpoint, index + 1).time_ns <= time_ns)
		index++;
	return index;
}

struct checkpoint feed_checkpoint(const struct feed *feed, int64_t time_ns)
{
	return g_array_index(feed->checkpoints, struct checkpoint, index_at(feed, time_ns));
}

void feed_forget_before(struct feed *feed, int64_t time_ns)
{
	g_array_remove_range(feed->checkpoints, 0, index_at(feed, time_ns));
}

int feed_open_window(const struct watch_link *link, struct session_position from,
		     struct session_position to, struct model **model, struct error *err)
{
	/* The session may have been moved. */
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", link->session_fd);

	return model_open_window(path, from, to, model, err);
}

size_t batch_column(const struct record_batch *batch, const char *name)
{
	size_t column = 0;

	while (g_strcmp0(batch->type->fields[column].name, name) != 0) {
		g_assert(batch->type->fields[column].name);
		column++;
	}
	return column;
}
