#include "session/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <unistd.h>

#include "session/bytes.h"
#include "session/chunk.h"
#include "session/encoder.h"
#include "session/manifest.h"
#include "session/segments.h"

#define EVENTS_CHUNK_BYTES (1 << 20)
/* Parity takes as much room as the largest chunk of its group, so these are kept small. */
#define DEFINITIONS_CHUNK_BYTES (128 << 10)
#define PARITY_GROUP 32

struct key_record {
	const char *key, *value;
};

static const struct record_type key_type = {
	.name = "session",
	.is_definition = true,
	.fields = (const struct record_field[]){ RECORD_FIELD(key_record, key, FIELD_TEXT),
						 RECORD_FIELD(key_record, value, FIELD_TEXT),
						 { 0 } },
};

/* A running total, so that it outlives the ageing of the segment in which the loss came. */
struct loss_total {
	char *what;
	int64_t count;
	char *detail;
	bool changed;
};

static const struct record_type loss_type = {
	.name = "loss_total",
	.is_definition = true,
	.fields = (const struct record_field[]){ RECORD_FIELD(loss_total, what, FIELD_TEXT),
						 RECORD_FIELD(loss_total, count, FIELD_INT),
						 RECORD_FIELD(loss_total, detail, FIELD_TEXT),
						 { 0 } },
};

struct session_writer {
	char *path;
	int dir_fd;
	struct segments segments;
	GPtrArray *types;
	guint described; /* how many of them the current segment describes */
	struct encoder *definitions, *events;
	GTree *keys, *losses;
	bool keys_changed;
	int64_t waiting_events;
	uint32_t sequence;
	ZSTD_CCtx *zstd;
	GByteArray *payload, *chunk;
	struct time_range range; /* of the payload, if it holds events */
	GByteArray *parity;
	uint32_t parity_members[PARITY_GROUP], parity_count;
	int failure;  /* the first, as a negative errno */
	bool has_gap; /* the current segment lacks a chunk, and maybe definitions with it */
};

/* An endless recording outlasts a full disk. */
static void note_result(struct session_writer *writer, int rc)
{
	if (writer->segments.is_endless && (rc == -ENOSPC || rc == -EDQUOT)) {
		writer->has_gap = true;
		session_count_loss(writer, "unwritten_chunks", 1,
				   "the disk was full, so a part of the recording is missing; "
				   "free some space");
	} else if (!writer->failure) {
		writer->failure = rc;
	}
}

/* A chunk that cannot be written still takes its number, so that the reader sees the gap. */
static void emit(struct session_writer *writer, enum chunk_kind kind)
{
	int rc = -ENOMEM;

	if (chunk_pack(writer->zstd, kind, writer->sequence++, writer->payload, writer->range,
		       writer->chunk))
		rc = segments_append(&writer->segments, writer->chunk->data, writer->chunk->len);
	note_result(writer, rc);
}

static GByteArray *new_payload(struct session_writer *writer)
{
	return g_byte_array_set_size(writer->payload, 0);
}

static void emit_types(struct session_writer *writer)
{
	GByteArray *payload = new_payload(writer);

	for (; writer->described < writer->types->len; writer->described++)
		encode_type(payload, writer->described, writer->types->pdata[writer->described]);
	for (int copy = 0; copy < 2 && payload->len; copy++)
		emit(writer, CHUNK_TYPES);
}

static void emit_parity(struct session_writer *writer)
{
	GByteArray *payload = new_payload(writer);

	if (!writer->parity_count)
		return;
	put_varint(payload, writer->parity_count);
	for (uint32_t i = 0; i < writer->parity_count; i++)
		put_varint(payload, writer->parity_members[i]);
	g_byte_array_append(payload, writer->parity->data, writer->parity->len);
	emit(writer, CHUNK_PARITY);
	g_byte_array_set_size(writer->parity, 0);
	writer->parity_count = 0;
}

static void emit_definitions(struct session_writer *writer)
{
	emit_types(writer);
	if (!encoder_size(writer->definitions))
		return;
	encoder_finish(writer->definitions, new_payload(writer));
	writer->parity_members[writer->parity_count++] = writer->sequence;
	emit(writer, CHUNK_DEFINITIONS);
	chunk_xor(writer->parity, writer->chunk->data, writer->chunk->len);
	if (writer->parity_count == PARITY_GROUP)
		emit_parity(writer);
}

static void emit_events(struct session_writer *writer)
{
	emit_definitions(writer);
	if (!encoder_size(writer->events))
		return;
	writer->range = encoder_finish(writer->events, new_payload(writer));
	writer->waiting_events = 0;
	emit(writer, CHUNK_EVENTS);
}

/* A backlog must not take the room that ending the recording cleanly needs. */
static void shed_events(struct session_writer *writer)
{
	encoder_finish(writer->events, new_payload(writer));
	session_count_loss(writer, "unwritten_events", writer->waiting_events,
			   "the disk was full, so these last events are missing");
	writer->waiting_events = 0;
	if (!writer->failure)
		writer->failure = -ENOSPC;
}

void session_write(struct session_writer *writer, const struct record_type *type,
		   const void *record)
{
	guint id = 0;

	while (id < writer->types->len && writer->types->pdata[id] != type)
		id++;
	if (id == writer->types->len)
		g_ptr_array_add(writer->types, (void *)type);
	encoder_add(type->is_definition ? writer->definitions : writer->events, id, type, record);
	writer->waiting_events += !type->is_definition;
	if (encoder_size(writer->definitions) >= DEFINITIONS_CHUNK_BYTES)
		emit_definitions(writer);
	if (encoder_size(writer->events) < EVENTS_CHUNK_BYTES)
		return;
	if (segments_out_of_room(&writer->segments))
		shed_events(writer);
	else
		emit_events(writer);
}

static gboolean write_key(void *key, void *value, void *writer)
{
	session_write(writer, &key_type, &(struct key_record){ key, value });
	return false;
}

void session_set(struct session_writer *writer, const char *key, const char *format, ...)
{
	va_list args;
	char *value;

	va_start(args, format);
	value = g_strdup_vprintf(format, args);
	va_end(args);
	if (g_strcmp0(g_tree_lookup(writer->keys, key), value) != 0) {
		write_key((void *)key, value, writer);
		writer->keys_changed = true;
	}
	g_tree_replace(writer->keys, g_strdup(key), value);
}

static struct loss_total *change_loss(struct session_writer *writer, const char *what,
				      const char *detail)
{
	struct loss_total *loss = g_tree_lookup(writer->losses, what);

	if (!loss) {
		loss = g_new0(struct loss_total, 1);
		loss->what = g_strdup(what);
		g_tree_insert(writer->losses, loss->what, loss);
	}
	if (g_strcmp0(loss->detail, detail) != 0) {
		g_free(loss->detail);
		loss->detail = g_strdup(detail);
	}
	loss->changed = true;
	return loss;
}

void session_count_loss(struct session_writer *writer, const char *what, int64_t count,
			const char *detail)
{
	if (count > 0)
		change_loss(writer, what, detail)->count += count;
}

void session_restate_loss(struct session_writer *writer, const char *what, int64_t count,
			  const char *detail)
{
	change_loss(writer, what, detail)->count = count;
}

static gboolean list_loss(void *what G_GNUC_UNUSED, void *loss, void *losses)
{
	g_ptr_array_add(losses, loss);
	return false;
}

static gboolean describe_loss(void *what G_GNUC_UNUSED, void *value, void *lines)
{
	const struct loss_total *loss = value;

	g_ptr_array_add(lines, g_strdup_printf("%s: %" PRId64 ": %s", loss->what, loss->count,
					       loss->detail));
	return false;
}

char **session_describe_losses(const struct session_writer *writer)
{
	GPtrArray *lines = g_ptr_array_new();

	g_tree_foreach(writer->losses, describe_loss, lines);
	if (session_is_ageing(writer))
		g_ptr_array_add(lines, g_strdup("the oldest data was aged out; to keep more, raise "
						"--storage-limit or free some disk space"));
	g_ptr_array_add(lines, NULL);
	return (char **)g_ptr_array_free(lines, FALSE);
}

static void free_loss(void *value)
{
	struct loss_total *loss = value;

	g_free(loss->what);
	g_free(loss->detail);
	g_free(loss);
}

/* Writing a loss can add another, which the tree must not get while it is walked. */
static void write_losses(struct session_writer *writer)
{
	g_autoptr(GPtrArray) losses = g_ptr_array_new();

	g_tree_foreach(writer->losses, list_loss, losses);
	for (guint i = 0; i < losses->len; i++) {
		struct loss_total *loss = losses->pdata[i];

		if (loss->changed || !writer->segments.size)
			session_write(writer, &loss_type, loss);
		loss->changed = false;
	}
}

static void emit_all(struct session_writer *writer)
{
	write_losses(writer);
	emit_events(writer);
}

static int describe_failure(const struct session_writer *writer, int rc, struct error *err)
{
	if (rc == -ENOSPC || rc == -EDQUOT)
		return fail(err, -ENOSPC,
			    "the disk of %s is full; free some space, or use --storage-limit to "
			    "keep only the newest data",
			    writer->path);
	return rc < 0 ? fail(err, rc, "cannot write to %s: %s; choose another place with -o",
			     writer->path, g_strerror(-rc))
		      : 0;
}

int session_flush(struct session_writer *writer, struct error *err)
{
	struct error ignored;

	if (session_is_removed(writer))
		return fail(err, -ENOENT, "%s was removed; record again", writer->path);
	session_follow_directory(writer->dir_fd, &writer->path);
	emit_all(writer);
	/* raw/ has the keys, so nothing is lost if their copy cannot be written. */
	if (writer->keys_changed)
		writer->keys_changed =
			manifest_write(writer->dir_fd, writer->keys, false, &ignored) < 0;
	if (!writer->failure && segments_out_of_room(&writer->segments))
		writer->failure = -ENOSPC;
	return describe_failure(writer, writer->failure, err);
}

int session_next_segment(struct session_writer *writer, struct error *err)
{
	int rc;

	emit_all(writer);
	emit_parity(writer);
	rc = segments_next(&writer->segments);
	writer->has_gap = false;
	note_result(writer, rc);
	writer->described = 0;
	write_losses(writer);
	g_tree_foreach(writer->keys, write_key, writer);
	return session_flush(writer, err);
}

static int compare_names(const void *left, const void *right, void *context G_GNUC_UNUSED)
{
	return strcmp(left, right);
}

static struct session_writer *writer_new(char *path, int dir_fd)
{
	struct session_writer *writer = g_new(struct session_writer, 1);

	*writer = (struct session_writer){
		.path = path,
		.dir_fd = dir_fd,
		.types = g_ptr_array_new(),
		.definitions = encoder_new(),
		.events = encoder_new(),
		.keys = g_tree_new_full(compare_names, NULL, g_free, g_free),
		.losses = g_tree_new_full(compare_names, NULL, NULL, free_loss),
		.zstd = ZSTD_createCCtx(),
		.payload = g_byte_array_new(),
		.chunk = g_byte_array_new(),
		.parity = g_byte_array_new(),
	};
	/* These have fixed ids, so that a writer that continues a session agrees on them. */
	g_ptr_array_add(writer->types, (void *)&key_type);
	g_ptr_array_add(writer->types, (void *)&loss_type);
	return writer;
}

static void writer_free(struct session_writer *writer)
{
	close(writer->dir_fd);
	g_ptr_array_unref(writer->types);
	encoder_free(writer->definitions);
	encoder_free(writer->events);
	g_tree_unref(writer->keys);
	g_tree_unref(writer->losses);
	ZSTD_freeCCtx(writer->zstd);
	g_byte_array_unref(writer->payload);
	g_byte_array_unref(writer->chunk);
	g_byte_array_unref(writer->parity);
	g_free(writer->path);
	g_free(writer);
}

static void set_own_keys(struct session_writer *writer, const struct session_setup *setup,
			 const struct tm *now)
{
	char timestamp[sizeof("20261225214842")];

	strftime(timestamp, sizeof(timestamp), "%Y%m%d%H%M%S", now);
	session_set(writer, "format_version", "%d", SESSION_FORMAT);
	session_set(writer, "unspool_version", "%s", UNSPOOL_VERSION);
	session_set(writer, "timestamp", "%s", timestamp);
	if (setup->storage_limit_bytes)
		session_set(writer, "storage_limit_bytes", "%lld",
			    (long long)setup->storage_limit_bytes);
}

int session_create(const struct session_setup *setup, struct session_writer **writer,
		   struct error *err)
{
	time_t seconds = time(NULL);
	char *path = NULL;
	struct tm now;
	int rc = session_make_directory(setup, localtime_r(&seconds, &now), &path, err);

	if (rc < 0)
		return rc;
	*writer = writer_new(path, rc);
	rc = segments_open(&(*writer)->segments, (*writer)->dir_fd,
			   setup->storage_limit_bytes - setup->reserved_bytes);
	(*writer)->segments.is_endless = setup->is_endless;
	rc = describe_failure(*writer, rc, err);
	if (rc == 0) {
		set_own_keys(*writer, setup, &now);
		rc = session_flush(*writer, err);
	}
	if (rc < 0)
		g_clear_pointer(writer, session_discard);
	return rc;
}

int session_continue(const char *path, int dir_fd, struct session_position end,
		     struct session_writer **writer, struct error *err)
{
	int rc;

	*writer = writer_new(g_strdup(path), dir_fd);
	(*writer)->sequence = end.sequence;
	rc = segments_open_at(&(*writer)->segments, dir_fd, end.segment);
	rc = describe_failure(*writer, rc, err);
	if (rc < 0)
		g_clear_pointer(writer, session_discard);
	return rc;
}

static void count_early_end(struct session_writer *writer)
{
	struct error why;

	if (writer->failure == -ENOSPC || writer->failure == -EDQUOT)
		error_set(&why,
			  "the disk filled up, so the recording ended early; free some space, "
			  "or use --storage-limit");
	else
		error_set(
			&why,
			"writing failed, so the recording ended early; choose another place with -o");
	error_name_limit(&why, writer->failure);
	session_count_loss(writer, "ended_early", 1, why.message);
}

int session_close(struct session_writer *writer, struct error *err)
{
	struct error ignored;
	bool clean;
	int rc;

	if (writer->failure)
		count_early_end(writer);
	writer->failure = 0;
	emit_all(writer);
	emit_parity(writer);
	new_payload(writer);
	if (!writer->failure)
		emit(writer, CHUNK_END);
	clean = !writer->failure;
	rc = segments_close(&writer->segments);
	manifest_write(writer->dir_fd, writer->keys, clean && rc == 0, &ignored);
	rc = describe_failure(writer, writer->failure ?: rc, err);
	writer_free(writer);
	return rc;
}

void session_discard(struct session_writer *writer)
{
	segments_remove(&writer->segments);
	segments_close(&writer->segments);
	unlinkat(writer->dir_fd, "raw", AT_REMOVEDIR);
	unlinkat(writer->dir_fd, MANIFEST_NAME, 0);
	rmdir(writer->path);
	writer_free(writer);
}

const char *session_path(const struct session_writer *writer)
{
	return writer->path;
}

int session_directory(const struct session_writer *writer)
{
	return writer->dir_fd;
}

bool session_is_removed(const struct session_writer *writer)
{
	return segments_are_removed(&writer->segments);
}

uint32_t session_segment(const struct session_writer *writer)
{
	return writer->segments.current;
}

void session_keep_from(struct session_writer *writer, uint32_t segment)
{
	segments_keep_from(&writer->segments, segment);
}

struct session_position session_position(const struct session_writer *writer)
{
	return (struct session_position){ writer->segments.current, writer->sequence };
}

bool session_is_limited(const struct session_writer *writer)
{
	return writer->segments.limit;
}

bool session_is_ageing(const struct session_writer *writer)
{
	return writer->segments.has_lacked_room;
}

bool session_segment_is_full(const struct session_writer *writer)
{
	return segments_is_full(&writer->segments);
}

bool session_segment_has_gap(const struct session_writer *writer)
{
	return writer->has_gap;
}

int64_t session_bytes_on_disk(const struct session_writer *writer)
{
	return writer->segments.total;
}
