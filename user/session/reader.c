#include "session/reader.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "session/bytes.h"
#include "session/chunk.h"
#include "session/decoder.h"
#include "session/manifest.h"

#define MAX_SEGMENT_BYTES (1 << 30)

struct reader {
	const char *dir;
	const struct session_visitor *visitor;
	enum chunk_kind wanted; /* definitions on the first pass, and events on the second */
	int64_t stop_sequence;	/* where the first pass ended, as a live session grows */
	struct session_health *health;
	struct decoder *decoder;
	ZSTD_DCtx *zstd;
	GByteArray *payload;
	int64_t next_sequence; /* -1 if any may come */
	int64_t missing, unreadable, bad_stretches, intact;
	bool torn_tail; /* the last bytes seen were no chunk */
};

int session_refuse_newer(const char *path, int64_t format, struct error *err)
{
	return fail(err, -EPROTO,
		    "%s is in session format %lld, and unspool " UNSPOOL_VERSION
		    " reads formats up to %d; open it with a newer unspool",
		    path, (long long)format, SESSION_FORMAT);
}

static int cannot_read(const char *path, struct error *err)
{
	return fail(err, -errno, "cannot read %s: %s%s", path, g_strerror(errno),
		    errno == EACCES ? "; a session is private to its owner" : "");
}

static int compare_numbers(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return a < b ? -1 : a > b;
}

static int list_segments(const char *dir, GArray *numbers, struct error *err)
{
	g_autofree char *raw = g_build_filename(dir, "raw", NULL);
	int64_t format = manifest_number(dir, "format_version");
	const struct dirent *entry;
	DIR *listing;

	if (format > SESSION_FORMAT)
		return session_refuse_newer(dir, format, err);
	listing = opendir(raw);
	if (!listing)
		return cannot_read(raw, err);
	while ((entry = readdir(listing))) {
		uint32_t number = strtoul(entry->d_name, NULL, 10);
		g_autofree char *name = g_strdup_printf(SEGMENT_NAME_FORMAT, number);

		if (number && strcmp(name, entry->d_name) == 0)
			g_array_append_val(numbers, number);
	}
	closedir(listing);
	g_array_sort(numbers, compare_numbers);
	return 0;
}

bool session_has_segments(const char *session_dir)
{
	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint32_t));
	struct error ignored;

	return list_segments(session_dir, numbers, &ignored) == 0 && numbers->len;
}

static char *segment_path(const char *session_dir, uint32_t number)
{
	return g_strdup_printf("%s/raw/" SEGMENT_NAME_FORMAT, session_dir, number);
}

int64_t session_raw_bytes(const char *session_dir)
{
	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint32_t));
	int64_t bytes = 0;

	list_segments(session_dir, numbers, &(struct error){ 0 });
	for (guint i = 0; i < numbers->len; i++) {
		g_autofree char *path =
			segment_path(session_dir, g_array_index(numbers, uint32_t, i));
		struct stat status;

		bytes += stat(path, &status) == 0 ? status.st_size : 0;
	}
	return bytes;
}

/* One that was aged out meanwhile, or is not a plain file or a link to one, is read as empty. */
static int read_segment(const char *dir, uint32_t number, GByteArray *bytes, struct error *err)
{
	g_autofree char *path = segment_path(dir, number);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct stat status;
	ssize_t count = 1;
	size_t size = 0;

	g_byte_array_set_size(bytes, 0);
	if (fd < 0 && errno != ENOENT)
		return cannot_read(path, err);
	if (fd < 0 && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
		return fail(
			err, -ENOENT,
			"%s is a link to a file that is missing; restore that, or remove the link",
			path);
	if (fd < 0)
		return 0;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		g_byte_array_set_size(bytes, MIN(status.st_size, MAX_SEGMENT_BYTES));
	while (size < bytes->len && count > 0) {
		count = TEMP_FAILURE_RETRY(read(fd, bytes->data + size, bytes->len - size));
		size += MAX(count, 0);
	}
	g_byte_array_set_size(bytes, size);
	close(fd);
	return 0;
}

static int find_chunks(struct reader *reader, const GByteArray *segment, GArray *chunks,
		       struct error *err)
{
	bool in_damage = false;

	for (size_t at = 0; at < segment->len;) {
		struct chunk chunk;

		reader->torn_tail = !chunk_parse(segment->data + at, segment->len - at, &chunk);
		reader->bad_stretches += reader->torn_tail && !in_damage;
		in_damage = reader->torn_tail;
		if (in_damage) {
			at += chunk_resync(segment->data + at, segment->len - at);
			continue;
		}
		if (chunk.format > SESSION_FORMAT)
			return session_refuse_newer(reader->dir, chunk.format, err);
		g_array_append_val(chunks, chunk);
		at += chunk.size;
	}
	return 0;
}

static int compare_chunks(const void *left, const void *right)
{
	return compare_numbers(&((const struct chunk *)left)->sequence,
			       &((const struct chunk *)right)->sequence);
}

/* The parity of a group and all of its chunks but one give that one. NULL if they do not. */
static GByteArray *rebuild_chunk(const GByteArray *parity, const GArray *chunks)
{
	struct cursor in = { .at = parity->data, .end = parity->data + parity->len };
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	size_t members = take_count(&in, cursor_left(&in)), absent = 0;
	struct chunk wanted = { 0 };

	for (size_t i = 0; i < members; i++) {
		const struct chunk *found;

		wanted.sequence = take_varint(&in);
		found = bsearch(&wanted, chunks->data, chunks->len, sizeof(wanted), compare_chunks);
		if (found)
			chunk_xor(bytes, found->bytes, found->size);
		else
			absent++;
	}
	if (absent != 1)
		return NULL;
	chunk_xor(bytes, in.at, cursor_left(&in));
	return g_steal_pointer(&bytes);
}

/* `rebuilt` keeps the bytes of the chunks that this adds. */
static void repair(struct reader *reader, GArray *chunks, GPtrArray *rebuilt)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct chunk));

	for (guint i = 0; i < chunks->len; i++) {
		const struct chunk *parity = &g_array_index(chunks, struct chunk, i);
		struct chunk chunk;
		GByteArray *bytes;

		if (parity->kind != CHUNK_PARITY ||
		    !chunk_unpack(reader->zstd, parity, reader->payload))
			continue;
		bytes = rebuild_chunk(reader->payload, chunks);
		if (!bytes)
			continue;
		g_ptr_array_add(rebuilt, bytes);
		if (chunk_parse(bytes->data, bytes->len, &chunk))
			g_array_append_val(found, chunk);
	}
	reader->health->repaired_chunks += found->len;
	g_array_append_vals(chunks, found->data, found->len);
	g_array_sort(chunks, compare_chunks);
}

static struct time_range wanted_range(const struct reader *reader)
{
	return reader->visitor->range ? *reader->visitor->range : ALL_TIME;
}

static int decode_chunk(struct reader *reader, const struct chunk *chunk, struct error *err)
{
	if (chunk->kind == CHUNK_END)
		reader->health->ended_cleanly = true;
	if (chunk->kind != reader->wanted &&
	    (chunk->kind != CHUNK_TYPES || reader->wanted != CHUNK_DEFINITIONS))
		return 0;
	if (!chunk_unpack(reader->zstd, chunk, reader->payload))
		return -EBADMSG;
	if (chunk->kind == CHUNK_TYPES)
		return decode_types(reader->decoder, reader->payload);
	return decode_records(reader->decoder, reader->payload,
			      chunk->kind == CHUNK_EVENTS ? wanted_range(reader) : ALL_TIME,
			      reader->visitor->records, reader->visitor->context, err);
}

static int take_chunk(struct reader *reader, const struct chunk *chunk, struct error *err)
{
	int rc;

	if (chunk->sequence >= reader->stop_sequence)
		return 0;
	/* Counting a chunk twice would be as wrong as losing it. */
	if (chunk->sequence < reader->next_sequence) {
		reader->missing++;
		return 0;
	}
	if (reader->next_sequence >= 0)
		reader->missing += chunk->sequence - reader->next_sequence;
	reader->next_sequence = (int64_t)chunk->sequence + 1;
	if (chunk->kind == CHUNK_EVENTS && (chunk->sequence < reader->visitor->from.sequence ||
					    !time_ranges_meet(chunk->range, wanted_range(reader))))
		return 0;
	rc = decode_chunk(reader, chunk, err);
	reader->unreadable += rc == -EBADMSG;
	reader->intact += rc == 0 && chunk->kind == reader->wanted;
	return rc == -EBADMSG ? 0 : rc;
}

static int take_segment(struct reader *reader, const GByteArray *segment, struct error *err)
{
	g_autoptr(GArray) chunks = g_array_new(false, false, sizeof(struct chunk));
	g_autoptr(GPtrArray) rebuilt =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
	int rc = find_chunks(reader, segment, chunks, err);

	if (rc == 0)
		repair(reader, chunks, rebuilt);
	for (guint i = 0; rc == 0 && i < chunks->len; i++)
		rc = take_chunk(reader, &g_array_index(chunks, struct chunk, i), err);
	return rc;
}

static int take_segments(struct reader *reader, const GArray *numbers, struct error *err)
{
	g_autoptr(GByteArray) segment = g_byte_array_new();
	struct session_health *health = reader->health;
	int rc = 0;

	*health = (struct session_health){ 0 };
	reader->missing = reader->bad_stretches = 0;
	health->aged_segments = numbers->len ? g_array_index(numbers, uint32_t, 0) - 1 : 0;
	reader->next_sequence = health->aged_segments ? -1 : 0;
	for (guint i = 0; rc == 0 && i < numbers->len; i++) {
		rc = read_segment(reader->dir, g_array_index(numbers, uint32_t, i), segment, err);
		if (rc == 0 && !segment->len && reader->next_sequence < 0)
			health->aged_segments++;
		if (rc == 0)
			rc = take_segment(reader, segment, err);
	}
	/* Half a chunk at the very end is how a recording is cut short, not damage besides. */
	reader->bad_stretches -= reader->torn_tail && !health->ended_cleanly;
	health->damaged_chunks =
		reader->unreadable +
		MAX(reader->bad_stretches, reader->missing + health->repaired_chunks);
	if (rc == 0 && !reader->intact)
		return fail(err, -EBADMSG,
			    "%s holds no readable data: it is damaged, or was cut short at its "
			    "start; record it again",
			    reader->dir);
	return rc;
}

static void drop_before(GArray *numbers, uint32_t first)
{
	guint count = 0;

	while (count + 1 < numbers->len && g_array_index(numbers, uint32_t, count) < first)
		count++;
	if (count)
		g_array_remove_range(numbers, 0, count);
}

int session_read(const char *session_dir, const struct session_visitor *visitor,
		 struct session_health *health, struct error *err)
{
	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GByteArray) payload = g_byte_array_new();
	struct reader reader = {
		.dir = session_dir,
		.visitor = visitor,
		.wanted = CHUNK_DEFINITIONS,
		.stop_sequence = visitor->to.sequence ?: INT64_MAX,
		.health = health,
		.decoder = decoder_new(),
		.zstd = ZSTD_createDCtx(),
		.payload = payload,
	};
	int rc = list_segments(session_dir, numbers, err);

	drop_before(numbers, visitor->from.segment);
	if (rc == 0)
		rc = take_segments(&reader, numbers, err);
	if (rc == 0 && visitor->definitions_done)
		rc = visitor->definitions_done(visitor->context, err);
	reader.wanted = CHUNK_EVENTS;
	reader.stop_sequence = reader.next_sequence;
	if (rc == 0)
		rc = take_segments(&reader, numbers, err);
	ZSTD_freeDCtx(reader.zstd);
	decoder_free(reader.decoder);
	return rc;
}

bool session_is_live(const char *session_dir)
{
	g_autofree char *raw = g_build_filename(session_dir, "raw", NULL);
	int fd = open(raw, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool live = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return live;
}

int session_fingerprint(const char *session_dir, uint64_t *fingerprint, struct error *err)
{
	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GByteArray) segment = g_byte_array_new();
	int rc = list_segments(session_dir, numbers, err);
	uint64_t size = 0, checksum = 0;

	for (guint i = 0; rc == 0 && i < numbers->len; i++) {
		rc = read_segment(session_dir, g_array_index(numbers, uint32_t, i), segment, err);
		if (segment->len)
			checksum = crc32_z(checksum, segment->data, segment->len);
		size += segment->len;
	}
	*fingerprint = size << 32 | checksum;
	return rc;
}
