#include "base/text.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

uint32_t text_next_character(const char **text)
{
	gunichar c = (unsigned char)**text;

	if (c >= 0x80)
		c = g_utf8_get_char_validated(*text, -1);
	if (c >= 0x80 && !g_unichar_validate(c)) {
		(*text)++;
		return TEXT_REPLACEMENT_CHARACTER;
	}
	*text = g_utf8_next_char(*text);
	return c;
}

/* Direction overrides and line separators rearrange a line as escape sequences do. */
static bool is_control(gunichar c)
{
	return g_unichar_iscntrl(c) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *text_printable(const char *text)
{
	GString *out = g_string_new(NULL);

	while (*text) {
		gunichar c = g_utf8_get_char_validated(text, -1);

		if (g_unichar_validate(c) && !is_control(c)) {
			g_string_append_unichar(out, c);
			text = g_utf8_next_char(text);
			continue;
		}
		if (*text == '\n')
			g_string_append(out, "\\n");
		else if (*text == '\t')
			g_string_append(out, "\\t");
		else
			g_string_append_printf(out, "\\x%02x", (unsigned char)*text);
		text++;
	}
	return g_string_free(out, FALSE);
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b);
	g_autofree size_t *row = g_new(size_t, length + 1);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal + (*a != b[j - 1]);
			size_t add_or_drop = MIN(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = MIN(replace, add_or_drop);
		}
	}
	return row[length];
}

const char *text_nearest(const char *word, const char *const *candidates, size_t count)
{
	size_t length = strlen(word);
	size_t best_distance = MAX(2, length / 3) + 1;
	const char *best = NULL;

	for (size_t i = 0; i < count; i++) {
		bool abbreviates = length >= 3 && g_str_has_prefix(candidates[i], word);
		size_t distance = abbreviates ? 1 : edit_distance(word, candidates[i]);

		if (distance < best_distance && distance < length) {
			best_distance = distance;
			best = candidates[i];
		}
	}
	return best;
}
