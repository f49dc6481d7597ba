#include "output/column.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "base/clock.h"
#include "output/format.h"

static bool ends_with_word(const char *name, const char *word)
{
	size_t length = strlen(name);

	return g_str_has_suffix(name, word) &&
	       (length == strlen(word) || name[length - strlen(word) - 1] == '_');
}

enum column_kind column_kind(const char *name)
{
	static const char *const instants[] = { "start_ns", "end_ns", "time_ns", "woken_ns", NULL };
	static const struct {
		const char *word;
		enum column_kind kind;
	} endings[] = {
		{ "at_ns", COLUMN_INSTANT },	   { "ns", COLUMN_DURATION },
		{ "pct", COLUMN_PERCENT },	   { "bytes", COLUMN_BYTES },
		{ "stack_id", COLUMN_STACK },	   { "id", COLUMN_NUMBER },
		{ "pid", COLUMN_NUMBER },	   { "ppid", COLUMN_NUMBER },
		{ "tid", COLUMN_NUMBER },	   { "cpu", COLUMN_NUMBER },
		{ "rank", COLUMN_NUMBER },	   { "line", COLUMN_NUMBER },
		{ "result", COLUMN_NUMBER },	   { "address", COLUMN_ADDRESS },
		{ "function", COLUMN_FUNCTION },   { "bar", COLUMN_BAR },
		{ "estimated", COLUMN_ESTIMATED }, { "tone", COLUMN_HINT },
		{ "section_key", COLUMN_HINT },
	};

	if (g_strv_contains(instants, name))
		return COLUMN_INSTANT;
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		if (ends_with_word(name, endings[i].word))
			return endings[i].kind;
	return COLUMN_PLAIN;
}

char *column_title(const char *name)
{
	static const char *const acronyms[] = { "pid", "ppid", "tid",  "cpu",
						"id",  "io",   "numa", NULL };
	g_auto(GStrv) words = g_strsplit(name, "_", -1);
	guint count = g_strv_length(words);
	char *title;

	if (g_str_has_suffix(name, "_ns") || g_str_has_suffix(name, "_pct") ||
	    column_kind(name) == COLUMN_STACK)
		g_clear_pointer(&words[count - 1], g_free);
	for (char **word = words; *word; word++) {
		size_t capitals = g_strv_contains(acronyms, *word) ? strlen(*word)
				  : !strcmp(*word, "cpus")	   ? strlen("cpu")
								   : 0;

		for (size_t i = 0; i < capitals; i++)
			(*word)[i] = g_ascii_toupper((*word)[i]);
	}
	title = g_strjoinv(" ", words);
	title[0] = g_ascii_toupper(title[0]);
	return title;
}

char *column_hex(sqlite3_value *value)
{
	const uint8_t *bytes;
	GString *hex;

	if (sqlite3_value_type(value) != SQLITE_BLOB)
		return NULL;
	bytes = sqlite3_value_blob(value);
	hex = g_string_new(NULL);
	for (int i = 0; i < sqlite3_value_bytes(value); i++)
		g_string_append_printf(hex, "%02X", bytes[i]);
	return g_string_free(hex, FALSE);
}

char *column_text(enum column_kind kind, sqlite3_value *value, int64_t origin_ns)
{
	int type = sqlite3_value_type(value);
	int64_t number;

	if (type == SQLITE_NULL)
		return g_strdup("-");
	if (type == SQLITE_BLOB)
		return column_hex(value);
	if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
		return g_strdup(sqlite3_value_bytes(value) ? (const char *)sqlite3_value_text(value)
							   : "");
	number = sqlite3_value_int64(value);
	switch (kind) {
	case COLUMN_DURATION:
		return format_duration(sqlite3_value_double(value));
	case COLUMN_INSTANT:
		return g_strdup_printf("%.3f s",
				       (double)((long double)number - origin_ns) / NS_PER_S);
	case COLUMN_PERCENT:
	case COLUMN_BAR:
		return format_percent(sqlite3_value_double(value));
	case COLUMN_BYTES:
		return format_bytes(sqlite3_value_double(value));
	case COLUMN_ADDRESS:
		return g_strdup_printf("0x%" PRIx64, (uint64_t)number);
	case COLUMN_NUMBER:
	case COLUMN_STACK:
		return g_strdup_printf("%" PRId64, number);
	default:
		return type == SQLITE_FLOAT ? g_strdup_printf("%.2f", sqlite3_value_double(value))
					    : format_count(number);
	}
}
