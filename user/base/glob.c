#include "base/glob.h"

#include <glib.h>

/* A byte that is not UTF-8 stands for itself. The caller does not go on past a NUL. */
static gunichar next_character(const char **text)
{
	gunichar character =
		(guchar) * *text < 0x80 ? (gunichar)-1 : g_utf8_get_char_validated(*text, -1);

	if (character >= (gunichar)-2)
		return (guchar) * (*text)++;
	*text = g_utf8_next_char(*text);
	return character;
}

/* `glob` is just past the opening bracket, and is left just past the closing one. */
static bool is_in_set(const char **glob, gunichar wanted)
{
	const bool is_negated = **glob == '^';
	gunichar range_start = 0;
	bool is_found;

	*glob += is_negated;
	is_found = **glob == ']' && wanted == ']';
	*glob += **glob == ']';
	for (gunichar member; (member = next_character(glob)) != ']';) {
		if (!member)
			return false;
		if (member == '-' && range_start && **glob && **glob != ']') {
			is_found |= next_character(glob) >= wanted && wanted >= range_start;
			range_start = 0;
		} else {
			is_found |= member == wanted;
			range_start = member;
		}
	}
	return is_found != is_negated;
}

bool glob_matches(const char *glob, const char *text)
{
	const char *after_star = NULL;
	const char *star_end = NULL; /* of the text that the last star has taken */

	while (*text || *glob == '*') {
		gunichar token = next_character(&glob);
		gunichar character = token == '*' ? 0 : next_character(&text);

		if (token == '*') {
			after_star = glob;
			star_end = text;
		} else if (token == '[' ? !is_in_set(&glob, character)
					: token != '?' && token != character) {
			if (!after_star)
				return false;
			next_character(&star_end);
			glob = after_star;
			text = star_end;
		}
	}
	return !*glob;
}
