#include "model/import/json_stream.h"

#include <errno.h>
#include <glib.h>
#include <string.h>

#define CHUNK_BYTES (128 << 10)
#define LARGEST_CHUNK_BYTES (JSON_MAX_VALUE_BYTES / 2)
/* More text than this since a checkpoint is not kept, and so cannot be mended. */
#define KEPT_BYTES (4 << 20)
/* Each mend reads its record again. One with very many faults is skipped, to stay linear. */
#define REREAD_BYTES (1 << 20)
#define REREAD_RATIO 64
#define LOOKAHEAD 256

struct json_stream {
	const struct json_client *client;
	gzFile file;
	yajl_handle parser;
	yajl_callbacks callbacks;
	GString *text;		  /* from the checkpoint on */
	size_t at;		  /* in `text`: what comes before has been fed */
	int64_t lines, offset;	  /* of what was dropped from `text` */
	bool is_parsing, is_over; /* within `text`; the file */
	const char *opener;	  /* NULL if there is no checkpoint to go back to */
	size_t checkpoint, mended_to;
	GString *mended; /* stands for `text` from checkpoint to mended_to */
	size_t reread;
	int64_t mends, longest_skip;
	int64_t resumed;   /* the offset at which the last skip ended */
	size_t unfinished; /* the bytes of the token that is being read, at least */
};

size_t json_byte_order_mark(const void *bytes, size_t length)
{
	return length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* The client has seen what `opener` stands for, so it is not told again. */
static void restart(struct json_stream *stream, const char *opener)
{
	g_clear_pointer(&stream->parser, yajl_free);
	stream->callbacks = (yajl_callbacks){ 0 };
	stream->parser = yajl_alloc(&stream->callbacks, NULL, stream->client->context);
	/* Thread names are often cut in the middle of a character. */
	yajl_config(stream->parser, yajl_dont_validate_strings, 1);
	yajl_parse(stream->parser, (const unsigned char *)opener, strlen(opener));
	stream->callbacks = *stream->client->callbacks;
}

struct json_stream *json_stream_new(gzFile file, const struct json_client *client)
{
	struct json_stream *stream = g_new0(struct json_stream, 1);

	stream->client = client;
	stream->file = file;
	stream->text = g_string_new(NULL);
	stream->mended = g_string_new(NULL);
	gzbuffer(file, CHUNK_BYTES / 2);
	restart(stream, "");
	return stream;
}

void json_stream_free(struct json_stream *stream)
{
	yajl_free(stream->parser);
	g_string_free(stream->text, TRUE);
	g_string_free(stream->mended, TRUE);
	g_free(stream);
}

static size_t parsed_to(const struct json_stream *stream)
{
	return stream->at + (stream->is_parsing ? yajl_get_bytes_consumed(stream->parser) : 0);
}

void json_stream_checkpoint(struct json_stream *stream, const char *opener)
{
	stream->opener = opener;
	stream->checkpoint = stream->mended_to = parsed_to(stream);
	stream->mended->len = stream->reread = 0;
}

static int64_t count_lines(const char *text, size_t length)
{
	int64_t count = 0;

	for (const char *end = text + length; (text = memchr(text, '\n', end - text)); text++)
		count++;
	return count;
}

void json_stream_position(const struct json_stream *stream, int64_t *line, int64_t *offset)
{
	*line = 1 + stream->lines + count_lines(stream->text->str, parsed_to(stream));
	*offset = stream->offset + (int64_t)parsed_to(stream);
}

int64_t json_stream_mends(const struct json_stream *stream)
{
	return stream->mends;
}

int64_t json_stream_longest_skip(const struct json_stream *stream)
{
	return stream->longest_skip;
}

static void drop_read_text(struct json_stream *stream)
{
	size_t dropped;

	if (stream->at - stream->checkpoint > KEPT_BYTES)
		stream->opener = NULL;
	if (!stream->opener)
		stream->checkpoint = stream->mended_to = stream->at;
	dropped = stream->checkpoint;
	stream->lines += count_lines(stream->text->str, dropped);
	stream->offset += (int64_t)dropped;
	g_string_erase(stream->text, 0, (gssize)dropped);
	stream->at -= dropped;
	stream->mended_to -= dropped;
	stream->checkpoint = 0;
}

/* Leaves LOOKAHEAD bytes to read, if the file has them. */
static void fill(struct json_stream *stream)
{
	/* With each chunk, YAJL reads an unfinished token again from its start. */
	const unsigned int size = CLAMP(3 * stream->unfinished, CHUNK_BYTES, LARGEST_CHUNK_BYTES);
	size_t held;
	int length;

	if (stream->is_over || stream->text->len - stream->at >= LOOKAHEAD)
		return;
	drop_read_text(stream);
	held = stream->text->len;
	g_string_set_size(stream->text, held + size);
	length = gzread(stream->file, stream->text->str + held, size);
	g_string_set_size(stream->text, held + MAX(length, 0));
	stream->is_over = length < (int)size;
}

static bool is_in_word(char c)
{
	return g_ascii_isalpha(c) || c == '-' || c == '+';
}

static bool mend_word(struct json_stream *stream)
{
	static const char *const words[] = { "inf", "infinity", "nan", NULL };
	GString *mended = stream->mended;
	const char *rest = stream->text->str + stream->at;
	size_t start = mended->len, more = 0;
	g_autofree char *word = NULL;

	while (is_in_word(rest[more]))
		more++;
	while (start && is_in_word(mended->str[start - 1]))
		start--;
	g_string_append_len(mended, rest, (gssize)more);
	word = g_ascii_strdown(mended->str + start, -1);
	if (!g_strv_contains(words, word + strspn(word, "+-")))
		return false;
	g_string_truncate(mended, start);
	g_string_append(mended, "\"" JSON_NOT_FINITE "\"");
	stream->at += more;
	return true;
}

/* The bracket is put back, to be read from the file. */
static bool mend_last_comma(struct json_stream *stream)
{
	GString *mended = stream->mended;
	size_t end = mended->len;

	if (!end || (mended->str[end - 1] != ']' && mended->str[end - 1] != '}'))
		return false;
	for (end--; end && g_ascii_isspace(mended->str[end - 1]);)
		end--;
	if (!end || mended->str[end - 1] != ',')
		return false;
	g_string_truncate(mended, end - 1);
	stream->at--;
	return true;
}

/* Changes the end of `mended`, which is where YAJL stopped, and passes what that replaces. */
static bool mend_fault(struct json_stream *stream, const char *cause)
{
	GString *mended = stream->mended;
	const char *backslash;

	if (strstr(cause, "invalid character inside string")) {
		g_string_append_printf(mended, "\\u%04x", stream->text->str[stream->at++]);
		return true;
	}
	if (!strchr(cause, '\\'))
		return mend_last_comma(stream) || mend_word(stream);
	/* A Windows path, whose backslashes begin no escapes. */
	if (mended->len && mended->str[mended->len - 1] != '\\' && !strstr(cause, "\\u")) {
		g_string_truncate(mended, mended->len - 1);
		stream->at--;
	}
	backslash = memrchr(mended->str, '\\', mended->len);
	if (backslash)
		g_string_insert_c(mended, backslash - mended->str, '\\');
	return backslash != NULL;
}

static bool mend(struct json_stream *stream, const char *cause)
{
	GString *mended = stream->mended;

	if (!stream->opener || stream->at < stream->mended_to ||
	    stream->reread > MIN(REREAD_BYTES, REREAD_RATIO * (stream->at - stream->checkpoint)))
		return false;
	g_string_truncate(mended, mended->len);
	g_string_append_len(mended, stream->text->str + stream->mended_to,
			    (gssize)(stream->at - stream->mended_to));
	if (!mend_fault(stream, cause) || stream->at > stream->text->len)
		return false;
	stream->mended_to = stream->at;
	stream->reread += mended->len;
	stream->client->rewind(stream->client->context);
	restart(stream, stream->opener);
	if (yajl_parse(stream->parser, (unsigned char *)mended->str, mended->len) != yajl_status_ok)
		return false;
	stream->mends++;
	return true;
}

static bool is_record(const struct json_stream *stream, const char *brace)
{
	const char *key = brace + 1 + strspn(brace + 1, " \t\r\n");
	size_t length = 0;

	if (*key++ != '"')
		return false;
	while (g_ascii_isalnum(key[length]))
		length++;
	return key[length] == '"' && stream->client->starts_record(key, length);
}

/* Moves to the next record of the list, or to the list's end. */
static void find_next_record(struct json_stream *stream, bool in_record)
{
	char previous = '}';

	if (stream->opener)
		stream->at = stream->checkpoint;
	else
		in_record = false;
	stream->opener = NULL;
	for (fill(stream); stream->at < stream->text->len; stream->at++, fill(stream)) {
		const char *at = stream->text->str + stream->at;

		if (in_record) {
			in_record = *at != '{';
			previous = *at;
			continue;
		}
		/* After a colon or a bracket, an object is a part of the damaged record. */
		if (*at == '{' && previous != ':' && previous != '[' && is_record(stream, at))
			return;
		if (*at == ']' && previous == '}')
			return;
		/* A record that was cut off ends with its line, if the next is not indented. */
		if (*at == '\n' && at[1] == '{')
			previous = ',';
		else if (!g_ascii_isspace(*at))
			previous = *at;
	}
}

static bool skip(struct json_stream *stream, const char *cause)
{
	const int64_t fault = stream->offset + (int64_t)stream->at;
	const int64_t resumed = stream->offset + (int64_t)stream->checkpoint;
	bool in_record;
	const char *opener = stream->client->skip(stream->client->context, cause, &in_record);

	if (!opener)
		return false;
	find_next_record(stream, in_record);
	/* It was here that the parser failed, so trying again would never end. */
	if (stream->offset + (int64_t)stream->at == resumed && stream->resumed == resumed) {
		stream->at = MIN((size_t)(fault - stream->offset) + 1, stream->text->len);
		find_next_record(stream, false);
	}
	stream->resumed = stream->offset + (int64_t)stream->at;
	stream->longest_skip = MAX(stream->longest_skip, stream->resumed - fault);
	restart(stream, opener);
	json_stream_checkpoint(stream, opener);
	return true;
}

static bool recover(struct json_stream *stream)
{
	unsigned char *message = yajl_get_error(stream->parser, 0, NULL, 0);
	const char *colon = strchr(g_strchomp((char *)message), ':');
	g_autofree char *cause = g_strdup(colon ? colon + 2 : (char *)message);

	yajl_free_error(stream->parser, message);
	fill(stream);
	return mend(stream, cause) || skip(stream, cause);
}

static int check_file(gzFile file, struct error *err)
{
	int code;
	const char *text = gzerror(file, &code);
	const char *colon = strrchr(text, ':');

	/* A gzip stream that is cut short reads as far as it goes. */
	if (code == Z_OK || code == Z_BUF_ERROR)
		return 0;
	return fail(err, -EIO, "cannot read on (%s); copy the file again",
		    colon ? colon + 2 : text);
}

int json_stream_run(struct json_stream *stream, struct error *err)
{
	fill(stream);
	stream->at = json_byte_order_mark(stream->text->str, stream->text->len);
	for (; stream->at < stream->text->len; fill(stream)) {
		const size_t length = stream->text->len - stream->at;
		yajl_status status;

		*stream->client->progressed = false;
		stream->is_parsing = true;
		status = yajl_parse(stream->parser, (unsigned char *)stream->text->str + stream->at,
				    length);
		stream->at = MIN(parsed_to(stream), stream->text->len);
		stream->is_parsing = false;
		if (status == yajl_status_client_canceled ||
		    (status == yajl_status_error && !recover(stream)))
			return -ECANCELED;
		if (status != yajl_status_ok || *stream->client->progressed)
			stream->unfinished = 0;
		else if ((stream->unfinished += length) > JSON_MAX_VALUE_BYTES)
			return fail(err, -EINVAL, JSON_TOO_LONG);
	}
	return check_file(stream->file, err);
}
