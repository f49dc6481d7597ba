/*
 * pprof's profile.proto, gzipped. Repeated fields may be interleaved, so each string, function and
 * location is written when it is first needed.
 */
#include <errno.h>
#define ZLIB_CONST
#include <zlib.h>

#include "export/formats/protobuf.h"
#include "export/stacks/profile.h"

/* The numbers of fields, as MESSAGE_FIELD. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME_NANOS = 9,
	PROFILE_DURATION_NANOS = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	VALUE_TYPE_TYPE = 1,
	VALUE_TYPE_UNIT = 2,
	SAMPLE_LOCATIONS = 1,
	SAMPLE_VALUE = 2,
	SAMPLE_LABEL = 3,
	LABEL_KEY = 1,
	LABEL_STRING = 2,
	MAPPING_ID = 1,
	MAPPING_FILE = 5,
	MAPPING_HAS_FUNCTIONS = 7,
	MAPPING_HAS_INLINES = 10,
	LOCATION_ID = 1,
	LOCATION_MAPPING = 2,
	LOCATION_LINE = 4,
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2,
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4
};

enum {
	GZIP_WINDOW_BITS = 15 + 16,
	CHUNK_BYTES = 1 << 16
};

struct pprof {
	FILE *out;
	z_stream zip;
	GString *message; /* not yet compressed */
	GString *texts;	  /* new strings, kept apart as they cannot go inside a message */
	GHashTable *strings, *mappings;
};

static void compress_bytes(struct pprof *pprof, GString *bytes, int flush)
{
	unsigned char chunk[CHUNK_BYTES];

	pprof->zip.next_in = (const unsigned char *)bytes->str;
	pprof->zip.avail_in = (uInt)bytes->len;
	do {
		pprof->zip.next_out = chunk;
		pprof->zip.avail_out = sizeof(chunk);
		deflate(&pprof->zip, flush);
		fwrite(chunk, 1, sizeof(chunk) - pprof->zip.avail_out, pprof->out);
	} while (pprof->zip.avail_out == 0);
	g_string_truncate(bytes, 0);
}

static void end_message(struct pprof *pprof, gsize begun)
{
	proto_end(pprof->message, begun);
	if (pprof->message->len < CHUNK_BYTES)
		return;
	compress_bytes(pprof, pprof->texts, Z_NO_FLUSH);
	compress_bytes(pprof, pprof->message, Z_NO_FLUSH);
}

static int64_t string_index(struct pprof *pprof, const char *text)
{
	gpointer index;

	if (!g_hash_table_lookup_extended(pprof->strings, text, NULL, &index)) {
		index = GUINT_TO_POINTER(g_hash_table_size(pprof->strings));
		g_hash_table_insert(pprof->strings, g_strdup(text), index);
		proto_string(pprof->texts, PROFILE_STRING, text);
	}
	return GPOINTER_TO_UINT(index);
}

static void put_text(struct pprof *pprof, int field, const char *text)
{
	proto_int(pprof->message, field, string_index(pprof, text));
}

static void put_label(struct pprof *pprof, const char *key, const char *value)
{
	const gsize label = proto_begin(pprof->message, SAMPLE_LABEL);

	put_text(pprof, LABEL_KEY, key);
	put_text(pprof, LABEL_STRING, value);
	proto_end(pprof->message, label);
}

static void put_sample(const struct profile_row *row, void *context)
{
	struct pprof *pprof = context;
	g_autofree char *pid = g_strdup_printf("%" G_GINT64_FORMAT, row->pid);
	g_autofree char *tid = g_strdup_printf("%" G_GINT64_FORMAT, row->tid);
	const gsize sample = proto_begin(pprof->message, PROFILE_SAMPLE);
	const gsize locations = proto_begin(pprof->message, SAMPLE_LOCATIONS);

	for (guint i = 0; i < row->frames->len; i++)
		proto_varint(pprof->message, ((const struct frame *)row->frames->pdata[i])->number);
	proto_end(pprof->message, locations);
	proto_int(pprof->message, SAMPLE_VALUE, row->total_ns);
	put_label(pprof, "state", row->state);
	put_label(pprof, "thread", row->thread);
	put_label(pprof, "pid", pid);
	put_label(pprof, "tid", tid);
	end_message(pprof, sample);
}

/* Its flags tell pprof that there is nothing left to symbolize. */
static int64_t mapping_id(struct pprof *pprof, const char *module)
{
	const int64_t id = string_index(pprof, module) + 1;
	gsize mapping;

	if (!g_hash_table_add(pprof->mappings, GSIZE_TO_POINTER(id)))
		return id;
	mapping = proto_begin(pprof->message, PROFILE_MAPPING);
	proto_int(pprof->message, MAPPING_ID, id);
	put_text(pprof, MAPPING_FILE, module);
	for (int flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES; flag++)
		proto_int(pprof->message, flag, true);
	end_message(pprof, mapping);
	return id;
}

/* A frame is a location and a function, both with its number. pprof merges functions by name. */
static void put_frame(struct pprof *pprof, const struct frame *frame)
{
	GString *message = pprof->message;
	const int64_t mapping = mapping_id(pprof, frame->module);
	gsize begun = proto_begin(message, PROFILE_FUNCTION), line;

	proto_int(message, FUNCTION_ID, frame->number);
	put_text(pprof, FUNCTION_NAME, frame->function);
	put_text(pprof, FUNCTION_FILE, frame->file);
	end_message(pprof, begun);

	begun = proto_begin(message, PROFILE_LOCATION);
	proto_int(message, LOCATION_ID, frame->number);
	proto_int(message, LOCATION_MAPPING, mapping);
	line = proto_begin(message, LOCATION_LINE);
	proto_int(message, LINE_FUNCTION, frame->number);
	proto_int(message, LINE_NUMBER, frame->line);
	proto_end(message, line);
	end_message(pprof, begun);
}

static void put_value_type(struct pprof *pprof, int field, enum stack_weight weight)
{
	const gsize type = proto_begin(pprof->message, field);

	put_text(pprof, VALUE_TYPE_TYPE, stack_weight_names[weight]);
	put_text(pprof, VALUE_TYPE_UNIT, "nanoseconds");
	end_message(pprof, type);
}

static void put_header(struct pprof *pprof, const struct export_request *request)
{
	const int64_t start_ns = model_int(request->model->db, "start_ns", 0);
	g_autofree char *subject = export_subject(request->model->db);

	string_index(pprof, ""); /* must be the first */
	put_value_type(pprof, PROFILE_SAMPLE_TYPE, request->weight);
	put_value_type(pprof, PROFILE_PERIOD_TYPE, request->weight);
	proto_int(pprof->message, PROFILE_PERIOD, 1);
	proto_int(pprof->message, PROFILE_TIME_NANOS, start_ns);
	proto_int(pprof->message, PROFILE_DURATION_NANOS,
		  model_int(request->model->db, "end_ns", start_ns) - start_ns);
	mapping_id(pprof, subject); /* the first is taken for the program */
}

int export_pprof(const struct export_request *request, FILE *out, struct error *err)
{
	g_autoptr(GString) message = g_string_new(NULL), texts = g_string_new(NULL);
	g_autoptr(GHashTable) strings =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) mappings = g_hash_table_new(NULL, NULL);
	g_autoptr(stack_reader) stacks = NULL;
	struct pprof pprof = { out, { 0 }, message, texts, strings, mappings };
	const GPtrArray *frames;
	int rc = stack_reader_open(request->model->db, &stacks, err);

	if (rc < 0)
		return rc;
	if (deflateInit2(&pprof.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return fail(err, -ENOMEM, "out of memory");

	put_header(&pprof, request);
	rc = profile_walk(request, stacks, put_sample, &pprof, err);
	frames = stack_reader_all_frames(stacks);
	for (guint i = 0; i < frames->len; i++)
		put_frame(&pprof, frames->pdata[i]);
	compress_bytes(&pprof, texts, Z_NO_FLUSH);
	compress_bytes(&pprof, message, Z_FINISH);
	deflateEnd(&pprof.zip);
	return rc;
}
