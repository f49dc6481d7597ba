#include "session/tail.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/chunk.h"
#include "session/decoder.h"

struct session_tail {
	int session_fd;
	uint32_t segment, first_sequence, next_sequence;
	off_t offset;
	struct decoder *decoder;
	ZSTD_DCtx *zstd;
	GByteArray *payload;
};

struct session_tail *session_tail_new(int session_fd)
{
	struct session_tail *tail = g_new(struct session_tail, 1);

	*tail = (struct session_tail){ .session_fd = session_fd,
				       .segment = 1,
				       .decoder = decoder_new(),
				       .zstd = ZSTD_createDCtx(),
				       .payload = g_byte_array_new() };
	return tail;
}

void session_tail_free(struct session_tail *tail)
{
	decoder_free(tail->decoder);
	ZSTD_freeDCtx(tail->zstd);
	g_byte_array_unref(tail->payload);
	g_free(tail);
}

static GByteArray *read_new_bytes(const struct session_tail *tail)
{
	g_autofree char *name = g_strdup_printf("raw/" SEGMENT_NAME_FORMAT, tail->segment);
	int fd = openat(tail->session_fd, name, O_RDONLY | O_CLOEXEC);
	GByteArray *bytes = g_byte_array_new();
	struct stat status;
	ssize_t count;

	if (fd < 0)
		return bytes;
	if (fstat(fd, &status) == 0 && status.st_size > tail->offset) {
		g_byte_array_set_size(bytes, status.st_size - tail->offset);
		count = TEMP_FAILURE_RETRY(pread(fd, bytes->data, bytes->len, tail->offset));
		g_byte_array_set_size(bytes, MAX(count, 0));
	}
	close(fd);
	return bytes;
}

static void read_segment(struct session_tail *tail, uint32_t end_sequence, record_visitor *visit,
			 void *context)
{
	g_autoptr(GByteArray) bytes = read_new_bytes(tail);
	struct error ignored;
	struct chunk chunk;

	for (size_t at = 0; at < bytes->len; at += chunk.size) {
		if (!chunk_parse(bytes->data + at, bytes->len - at, &chunk) ||
		    chunk.sequence >= end_sequence)
			return;
		tail->offset += (off_t)chunk.size;
		tail->next_sequence = chunk.sequence + 1;
		if (chunk.kind > CHUNK_EVENTS || !chunk_unpack(tail->zstd, &chunk, tail->payload))
			continue;
		if (chunk.kind == CHUNK_TYPES)
			decode_types(tail->decoder, tail->payload);
		else
			decode_records(tail->decoder, tail->payload, ALL_TIME, visit, context,
				       &ignored);
	}
}

void session_tail_read(struct session_tail *tail, struct session_position end,
		       record_visitor *visit, void *context)
{
	read_segment(tail, end.sequence, visit, context);
	while (tail->segment < end.segment) {
		tail->segment++;
		tail->offset = 0;
		tail->first_sequence = tail->next_sequence;
		read_segment(tail, end.sequence, visit, context);
	}
}

struct session_position session_tail_finish(struct session_tail *tail, record_visitor *visit,
					    void *context)
{
	read_segment(tail, UINT32_MAX, visit, context);
	return (struct session_position){ tail->segment + 1, tail->next_sequence };
}

struct session_position session_tail_segment_start(const struct session_tail *tail)
{
	return (struct session_position){ tail->segment, tail->first_sequence };
}
