#include "model/import/trace_reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "model/import/json_stream.h"

#define HOLE_BYTES (64 << 10)
#define NOTHING (-1)

/* What an open array or object is. */
enum place {
	IN_FILE,
	IN_ROOT,
	IN_JOB,
	IN_EVENTS,
	IN_EVENT,
	IN_ID,
	IN_ARGS,
	IN_SHAPE,
	IN_OTHER
};

/* The keys whose values are containers, numbered after the fields and the properties. */
enum {
	KEY_EVENTS = TRACE_FIELDS,
	KEY_JOB,
	KEY_ID,
	KEY_ARGS
};

struct key {
	const char *text;
	size_t length;
	int meaning;
};

#define KEY(text, meaning)                      \
	{                                       \
		text, sizeof(text) - 1, meaning \
	}

static const struct key root_keys[] = {
	KEY("traceEvents", KEY_EVENTS),
	KEY("distributedInfo", KEY_JOB),
	KEY("host_name", TRACE_HOST_NAME),
	KEY("baseTimeNanoseconds", TRACE_BASE_TIME),
	{ 0 },
};
static const struct key job_keys[] = {
	KEY("rank", TRACE_RANK),
	KEY("world_size", TRACE_WORLD_SIZE),
	{ 0 },
};
static const struct key id_keys[] = {
	KEY("global", TRACE_ID),
	KEY("local", TRACE_LOCAL_ID),
	{ 0 },
};

/* Most of a file's keys are looked for in these two, so they go by length. */
#define KEYS(...) ((const struct key[]){ __VA_ARGS__, { 0 } })
#define KEY_LENGTHS 12

static const struct key *const event_keys[KEY_LENGTHS] = {
	[2] = KEYS(KEY("ph", TRACE_PHASE), KEY("ts", TRACE_TIMESTAMP), KEY("id", TRACE_ID)),
	[3] = KEYS(KEY("pid", TRACE_PID), KEY("tid", TRACE_TID), KEY("cat", TRACE_CATEGORY),
		   KEY("dur", TRACE_DURATION), KEY("id2", KEY_ID)),
	[4] = KEYS(KEY("name", TRACE_NAME), KEY("args", KEY_ARGS)),
	[5] = KEYS(KEY("scope", TRACE_SCOPE)),
};
static const struct key *const arg_keys[KEY_LENGTHS] = {
	[4] = KEYS(KEY("name", TRACE_ARG_NAME)),
	[5] = KEYS(KEY("bytes", TRACE_ARG_BYTES), KEY("Bytes", TRACE_ARG_BYTES),
		   KEY("count", TRACE_ARG_COUNT)),
	[6] = KEYS(KEY("labels", TRACE_ARG_LABELS)),
	[9] = KEYS(KEY("Task Type", TRACE_ARG_TASK_TYPE), KEY("data_type", TRACE_ARG_DATA_TYPE)),
	[10] = KEYS(KEY("Input Dims", TRACE_ARG_SHAPE), KEY("Call stack", TRACE_ARG_STACK)),
	[11] = KEYS(KEY("correlation", TRACE_ARG_CORRELATION)),
};

struct reader {
	const struct trace_sink *sink;
	struct trace_event event;
	enum place places[TRACE_MAX_DEPTH + 1];
	int depth;
	int meaning;	  /* of the last key */
	GString *arg_key; /* the last key in the args of what may be a counter */
	struct {
		int depth, meaning;
		bool in_events;
	} checkpoint;
	int events_depth; /* 0 until they are found */
	bool progressed;  /* a token ended in this chunk */
	bool is_lost;	  /* no whole event has come since the last fault */
	const char *path;
	struct json_stream *stream;
	struct trace_damage *damage;
	int rc;
	struct error cause;
};

static int meaning_of(const struct key *keys, const unsigned char *text, size_t length)
{
	for (; keys->text; keys++)
		if (keys->length == length && keys->text[0] == (char)text[0] &&
		    memcmp(keys->text, text, length) == 0)
			return keys->meaning;
	return NOTHING;
}

static int meaning_by_length(const struct key *const *keys, const unsigned char *text,
			     size_t length)
{
	return length < KEY_LENGTHS && keys[length] ? meaning_of(keys[length], text, length)
						    : NOTHING;
}

static bool may_be_counter(const struct reader *reader)
{
	const char phase = reader->event.fields[TRACE_PHASE]->str[0];

	return phase == 'C' || phase == '\0';
}

static void clear_text(GString *text)
{
	text->len = 0;
	text->str[0] = '\0';
}

/* This runs for most tokens of the file, and GLib's own append is several times slower. */
static void append_text(GString *text, const char *more, size_t length)
{
	if (text->len + length >= text->allocated_len) {
		g_string_append_len(text, more, (gssize)length);
		return;
	}
	memcpy(text->str + text->len, more, length);
	text->len += length;
	text->str[text->len] = '\0';
}

static void set_text(GString *text, const char *value, size_t length)
{
	text->len = 0;
	append_text(text, value, length);
}

static int refuse(struct reader *reader, const char *cause)
{
	reader->rc = fail(&reader->cause, -EINVAL, "%s; give a Chrome trace file", cause);
	return 0;
}

/* Like YAJL's callbacks, it returns 0 to stop the parser. */
static int check_length(struct reader *reader, size_t length)
{
	if (length <= JSON_MAX_VALUE_BYTES)
		return 1;
	reader->rc = fail(&reader->cause, -EINVAL, JSON_TOO_LONG);
	return 0;
}

static int fail_here(const struct reader *reader, int rc, const char *cause, struct error *err)
{
	int64_t line, offset;

	json_stream_position(reader->stream, &line, &offset);
	return fail(err, rc, "%s, line %" PRId64 ", byte %" PRId64 ": %s", reader->path, line,
		    offset, cause);
}

static int lose_event(struct reader *reader, const char *cause)
{
	if (!reader->damage->lost++)
		fail_here(reader, -EINVAL, cause, &reader->damage->first);
	return 1;
}

static void set_checkpoint(struct reader *reader, const char *opener)
{
	reader->checkpoint.depth = reader->depth;
	reader->checkpoint.meaning = reader->meaning;
	reader->checkpoint.in_events = reader->places[reader->depth] == IN_EVENTS;
	json_stream_checkpoint(reader->stream, opener);
}

static const char *events_opener(const struct reader *reader, bool after_event)
{
	if (reader->events_depth == 1)
		return after_event ? "[{}" : "[";
	return after_event ? "{\"\":[{}" : "{\"\":[";
}

/* Text that is read again after a mend must not count twice, so this sets a checkpoint. */
static int lose_other_value(struct reader *reader)
{
	if (!reader->is_lost)
		lose_event(reader, "an event is not an object; give a Chrome trace file");
	set_checkpoint(reader, events_opener(reader, true));
	return 1;
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
	struct reader *reader = context;

	reader->progressed = true;
	switch (reader->places[reader->depth]) {
	case IN_EVENT:
		reader->meaning = meaning_by_length(event_keys, text, length);
		break;
	case IN_ID:
		reader->meaning = meaning_of(id_keys, text, length);
		break;
	case IN_ARGS:
		reader->meaning = meaning_by_length(arg_keys, text, length);
		if (may_be_counter(reader))
			set_text(reader->arg_key, (const char *)text, length);
		break;
	case IN_ROOT:
		reader->meaning = meaning_of(root_keys, text, length);
		set_checkpoint(reader, "{\"\"");
		break;
	case IN_JOB:
		reader->meaning = meaning_of(job_keys, text, length);
		break;
	default:
		break;
	}
	return check_length(reader, length);
}

static int add_to_shape(struct reader *reader, const char *text, size_t length)
{
	GString *shape = reader->event.fields[TRACE_ARG_SHAPE];

	if (shape->len && shape->str[shape->len - 1] != '[')
		append_text(shape, ",", 1);
	append_text(shape, text, length);
	return check_length(reader, shape->len);
}

/* A null or a Boolean leaves its field empty. */
static int on_null(void *context)
{
	((struct reader *)context)->progressed = true;
	return 1;
}

static int on_boolean(void *context, int value G_GNUC_UNUSED)
{
	return on_null(context);
}

static int on_value(struct reader *reader, const char *text, size_t length)
{
	const bool wanted = reader->meaning != NOTHING && reader->meaning < TRACE_FIELDS;

	reader->progressed = true;
	if (!check_length(reader, length))
		return 0;
	switch (reader->places[reader->depth]) {
	case IN_EVENT:
	case IN_ID:
	case IN_ARGS:
		if (wanted)
			set_text(reader->event.fields[reader->meaning], text, length);
		break;
	case IN_SHAPE:
		return add_to_shape(reader, text, length);
	case IN_ROOT:
	case IN_JOB:
		if (wanted) {
			g_autofree char *value = g_strndup(text, length);

			reader->sink->property(reader->sink->context, reader->meaning, value);
		}
		break;
	case IN_EVENTS:
		return lose_other_value(reader);
	default:
		break;
	}
	return 1;
}

static bool wants_numbers(const struct reader *reader)
{
	return reader->places[reader->depth] == IN_ARGS && may_be_counter(reader);
}

static int on_number(void *context, const char *text, size_t length)
{
	struct reader *reader = context;

	if (wants_numbers(reader)) {
		append_text(reader->event.numbers, reader->arg_key->str,
			    strlen(reader->arg_key->str) + 1);
		append_text(reader->event.numbers, text, length);
		append_text(reader->event.numbers, "", 1);
	}
	return check_length(reader, reader->event.numbers->len) && on_value(reader, text, length);
}

static bool spells_number(const char *text, size_t length)
{
	char copy[G_ASCII_DTOSTR_BUF_SIZE], *end;

	if (!length || length >= sizeof(copy))
		return false;
	memcpy(copy, text, length);
	copy[length] = '\0';
	if (strcmp(copy, JSON_NOT_FINITE) == 0)
		return true;
	g_ascii_strtod(copy, &end);
	return strspn(copy, "0123456789+-.eE") == length && !*end;
}

static int on_string(void *context, const unsigned char *bytes, size_t length)
{
	const char *text = (const char *)bytes;

	if (wants_numbers(context) && spells_number(text, length))
		return on_number(context, text, length);
	return on_value(context, text, length);
}

static int enter(struct reader *reader, enum place place)
{
	if (reader->depth == TRACE_MAX_DEPTH)
		return refuse(reader, "nested more than " G_STRINGIFY(TRACE_MAX_DEPTH) " deep");
	reader->places[++reader->depth] = place;
	reader->progressed = true;
	return 1;
}

static int on_object(void *context)
{
	struct reader *reader = context;

	switch (reader->places[reader->depth]) {
	case IN_FILE:
		return enter(reader, IN_ROOT);
	case IN_ROOT:
		return enter(reader, reader->meaning == KEY_JOB ? IN_JOB : IN_OTHER);
	case IN_EVENTS:
		for (int field = 0; field < TRACE_FIELDS; field++)
			clear_text(reader->event.fields[field]);
		clear_text(reader->event.numbers);
		return enter(reader, IN_EVENT);
	case IN_EVENT:
		if (reader->meaning == KEY_ID)
			return enter(reader, IN_ID);
		return enter(reader, reader->meaning == KEY_ARGS ? IN_ARGS : IN_OTHER);
	default:
		return enter(reader, IN_OTHER);
	}
}

static int on_array(void *context)
{
	struct reader *reader = context;
	const enum place place = reader->places[reader->depth];

	if (place == IN_FILE || (place == IN_ROOT && reader->meaning == KEY_EVENTS)) {
		enter(reader, IN_EVENTS);
		reader->events_depth = reader->depth;
		set_checkpoint(reader, events_opener(reader, false));
		return 1;
	}
	if (place == IN_SHAPE || (place == IN_ARGS && reader->meaning == TRACE_ARG_SHAPE))
		return add_to_shape(reader, "[", 1) && enter(reader, IN_SHAPE);
	return enter(reader, IN_OTHER);
}

static int end_event(struct reader *reader)
{
	const int rc = reader->sink->event(reader->sink->context, &reader->event, &reader->cause);

	reader->is_lost &= !reader->event.fields[TRACE_PHASE]->len;
	set_checkpoint(reader, events_opener(reader, true));
	if (rc == -EBADMSG)
		return lose_event(reader, reader->cause.message);
	reader->rc = rc;
	return rc == 0;
}

static int on_end(void *context)
{
	struct reader *reader = context;
	const enum place left = reader->places[reader->depth--];

	if (left == IN_EVENT)
		return end_event(reader);
	if (left == IN_SHAPE)
		append_text(reader->event.fields[TRACE_ARG_SHAPE], "]", 1);
	else if (reader->places[reader->depth] == IN_EVENTS)
		return lose_other_value(reader);
	return 1;
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_boolean,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_end,
	.yajl_start_array = on_array,
	.yajl_end_array = on_end,
};

static void on_rewind(void *context)
{
	struct reader *reader = context;

	reader->depth = reader->checkpoint.depth;
	reader->meaning = reader->checkpoint.meaning;
	if (reader->checkpoint.in_events)
		reader->places[reader->depth] = IN_EVENTS;
}

static const char *on_skip(void *context, const char *fault, bool *in_event)
{
	struct reader *reader = context;
	g_autofree char *cause =
		g_strdup_printf("not valid JSON (%s); mend the file, or export it again", fault);

	if (!reader->events_depth || reader->rc < 0) {
		reader->rc = reader->rc ?: fail(&reader->cause, -EINVAL, "%s", cause);
		return NULL;
	}
	*in_event = reader->depth > reader->events_depth &&
		    reader->places[reader->events_depth + 1] == IN_EVENT;
	/* What is left of a damaged event may fail again, and is still one fault. */
	if (!reader->is_lost || (*in_event && reader->event.fields[TRACE_PHASE]->len))
		lose_event(reader, cause);
	reader->is_lost = true;
	reader->depth = reader->events_depth;
	reader->places[reader->depth] = IN_EVENTS;
	reader->checkpoint.depth = reader->depth;
	reader->checkpoint.in_events = true;
	return events_opener(reader, false);
}

static bool starts_event(const char *key, size_t length)
{
	return meaning_by_length(event_keys, (const unsigned char *)key, length) != NOTHING;
}

static int read_stream(struct reader *reader, gzFile file, struct error *err)
{
	const struct json_client client = { &callbacks, reader,	 &reader->progressed,
					    on_rewind,	on_skip, starts_event };
	int64_t line, size;
	int rc;

	reader->stream = json_stream_new(file, &client);
	rc = json_stream_run(reader->stream, &reader->cause);
	json_stream_position(reader->stream, &line, &size);
	if (rc < 0)
		rc = fail_here(reader, reader->rc ?: rc, reader->cause.message, err);
	else if (!reader->events_depth)
		rc = fail(err, -EINVAL, "%s %s; give a Chrome trace file", reader->path,
			  size ? "has no traceEvents array" : "is empty");
	reader->damage->mended = json_stream_mends(reader->stream);
	reader->damage->has_hole = json_stream_longest_skip(reader->stream) > HOLE_BYTES;
	json_stream_free(reader->stream);
	return rc;
}

/* Standard input may be a socket, or another user's pipe, which cannot be opened by name. */
static gzFile open_trace(const char *path)
{
	if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0)
		return gzdopen(dup(STDIN_FILENO), "rb");
	return gzopen(path, "rbe");
}

int trace_read(const char *path, const struct trace_sink *sink, struct trace_damage *damage,
	       struct error *err)
{
	struct reader reader = { .sink = sink, .meaning = NOTHING, .path = path, .damage = damage };
	gzFile file = open_trace(path);
	bool stream_cut;
	int rc;

	if (!file)
		return fail(err, -errno, "cannot open %s: %m; check the path", path);
	*damage = (struct trace_damage){ 0 };
	for (int field = 0; field < TRACE_FIELDS; field++)
		reader.event.fields[field] = g_string_new("");
	reader.event.numbers = g_string_new("");
	reader.arg_key = g_string_new("");

	rc = read_stream(&reader, file, err);
	stream_cut = gzclose(file) == Z_BUF_ERROR;
	/* The format lets the array form go without its closing bracket. */
	damage->cut_short = reader.depth > 0 &&
			    (stream_cut || reader.depth > 1 || reader.places[1] != IN_EVENTS);

	g_string_free(reader.arg_key, TRUE);
	g_string_free(reader.event.numbers, TRUE);
	for (int field = 0; field < TRACE_FIELDS; field++)
		g_string_free(reader.event.fields[field], TRUE);
	return rc;
}

bool trace_is_json(const char *path)
{
	gzFile file = gzopen(path, "rbe");
	unsigned char start[512];
	int length, at;

	if (!file)
		return false;
	length = gzread(file, start, sizeof(start));
	gzclose(file);
	if (length <= 0)
		return false;
	at = (int)json_byte_order_mark(start, length);
	while (at < length && g_ascii_isspace(start[at]))
		at++;
	return at < length && (start[at] == '{' || start[at] == '[');
}
