#include "base/json.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

enum {
	FLUSH_BYTES = 1 << 15,
	MAX_NUMBER_BYTES = sizeof("-9223372036854775.808")
};

/* Traces are written by the gigabyte, and GLib's own appending would take most of the time. */
static char *reserve(GString *text, size_t size)
{
	const size_t length = text->len;

	if (length + size >= text->allocated_len) {
		g_string_set_size(text, length + size);
		text->len = length;
	}
	return text->str + length;
}

static void append(GString *text, const char *bytes, size_t size)
{
	*(char *)mempcpy(reserve(text, size), bytes, size) = '\0';
	text->len += size;
}

static bool is_plain(unsigned char c)
{
	return c > '>' ? c != '\\' && c < 0x7f
		       : c >= ' ' && c != '"' && c != '&' && c != '<' && c != '>';
}

static void append_escaped(GString *text, gunichar c)
{
	if (c == '"' || c == '\\' || c == '\n')
		g_string_append_printf(text, "\\%c", c == '\n' ? 'n' : (char)c);
	else if (c < 0xa0 || c == 0x2028 || c == 0x2029)
		g_string_append_printf(text, "\\u%04x", c);
	else
		g_string_append_unichar(text, c);
}

static void append_string(GString *text, const char *string)
{
	g_string_append_c(text, '"');
	while (*string) {
		size_t plain = 0;

		while (is_plain(string[plain]))
			plain++;
		append(text, string, plain);
		string += plain;
		if (*string)
			append_escaped(text, text_next_character(&string));
	}
	g_string_append_c(text, '"');
}

static void append_line_break(struct json *json)
{
	g_string_append_c(json->text, '\n');
	for (int i = 0; json->readable && i < json->depth; i++)
		append(json->text, "  ", 2);
}

/* Writes what comes before a value. */
static GString *begin_value(struct json *json, const char *key)
{
	struct json_level *level = &json->levels[json->depth];

	if (!json->text)
		json->text = g_string_new(NULL);
	if (level->has_items)
		append(json->text, ", ", json->readable && !json->breaks_line ? 2 : 1);
	if (json->breaks_line) {
		append_line_break(json);
		level->has_lines = true;
		json->breaks_line = false;
	}
	level->has_items = true;
	if (key) {
		append_string(json->text, key);
		append(json->text, ": ", json->readable ? 2 : 1);
	}
	return json->text;
}

static void begin_level(struct json *json, const char *key, char opener, char closer)
{
	GString *text = begin_value(json, key);

	g_assert(json->depth + 1 < JSON_MAX_DEPTH);
	g_string_append_c(text, opener);
	json->levels[++json->depth] = (struct json_level){ .closer = closer };
}

void json_object(struct json *json, const char *key)
{
	begin_level(json, key, '{', '}');
}

void json_array(struct json *json, const char *key)
{
	begin_level(json, key, '[', ']');
}

static void flush(struct json *json)
{
	fwrite(json->text->str, 1, json->text->len, json->out);
	g_string_truncate(json->text, 0);
}

void json_end(struct json *json)
{
	const struct json_level *level = &json->levels[json->depth--];

	if (level->has_lines)
		append_line_break(json);
	g_string_append_c(json->text, level->closer);
	if (json->out && json->text->len >= FLUSH_BYTES)
		flush(json);
}

void json_literal(struct json *json, const char *key, const char *literal)
{
	append(begin_value(json, key), literal, strlen(literal));
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (text)
		append_string(begin_value(json, key), text);
	else
		json_literal(json, key, "null");
}

/* The last `decimals` digits come after the point. */
static void append_number(GString *text, int64_t number, int decimals)
{
	char digits[MAX_NUMBER_BYTES];
	char *const end = digits + sizeof(digits), *first = end;
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

	for (int i = 0; i < decimals; i++, rest /= 10)
		*--first = (char)('0' + rest % 10);
	if (decimals)
		*--first = '.';
	do
		*--first = (char)('0' + rest % 10);
	while (rest /= 10);
	if (number < 0)
		*--first = '-';
	append(text, first, end - first);
}

void json_int(struct json *json, const char *key, int64_t number)
{
	append_number(begin_value(json, key), number, 0);
}

void json_thousandths(struct json *json, const char *key, int64_t number)
{
	if (number % 1000)
		append_number(begin_value(json, key), number, 3);
	else
		json_int(json, key, number / 1000);
}

void json_double(struct json *json, const char *key, double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_ascii_formatd(text, sizeof(text), "%.12g", isfinite(number) ? number : 0);
	json_literal(json, key, text);
}

void json_bool(struct json *json, const char *key, bool value)
{
	json_literal(json, key, value ? "true" : "false");
}

void json_break_line(struct json *json)
{
	json->breaks_line = true;
}

void json_finish(struct json *json)
{
	if (!json->text)
		return;
	g_string_append_c(json->text, '\n');
	flush(json);
	g_string_free(g_steal_pointer(&json->text), TRUE);
}
