#include "base/text_fit.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"

/* Simplifying a name takes quadratic time, so a longer one is only cut. */
#define LONGEST_SIMPLIFIED (64 << 10)

static int character_width(const char *at)
{
	gunichar c = g_utf8_get_char(at);

	return c < 0x80 ? 1 : g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
}

int format_width(const char *printable)
{
	int width = 0;

	for (; *printable; printable = g_utf8_next_char(printable))
		width += character_width(printable);
	return width;
}

/* The end of a path says the most, as does the offset in "libc.so.6+0x1234". */
static int tail_to_keep(const char *printable)
{
	const char *offset = g_strrstr(printable, "+0x");

	if (*printable == '/')
		return INT_MAX;
	return offset && !strchr(offset, ' ') ? (int)strlen(offset) : 0;
}

char *format_fitted(const char *printable, int width)
{
	const char *head_end = printable;
	const char *tail = printable + strlen(printable);
	int room = width - 1;
	int tail_room = MIN(tail_to_keep(printable), room / 3 * 2);

	if (format_width(printable) <= width)
		return g_strdup(printable);
	while (room - character_width(head_end) >= tail_room) {
		room -= character_width(head_end);
		head_end = g_utf8_next_char(head_end);
	}
	while (tail_room && room >= character_width(g_utf8_prev_char(tail))) {
		tail = g_utf8_prev_char(tail);
		room -= character_width(tail);
	}
	return g_strdup_printf("%.*s…%s", (int)(head_end - printable), printable, tail);
}

char *format_printable(const char *text, int width)
{
	g_autofree char *printable = text_printable(text ?: "");

	return format_fitted(printable, width);
}

static const char *closing_bracket(const char *open, char close)
{
	int depth = 0;

	for (const char *at = open; *at; at++) {
		depth += (*at == *open) - (*at == close);
		if (!depth)
			return at;
	}
	return NULL;
}

/*
 * Brackets that follow no name are part of one, as in "(anonymous namespace)::f", "operator()" and
 * Rust's "<T as Trait>::f".
 */
static bool follows_name(const char *before, char open)
{
	if (g_str_has_suffix(before, "operator<") || g_str_has_suffix(before, "operator<<"))
		return open == '(';
	return *before && !strchr(": <", before[strlen(before) - 1]) &&
	       !g_str_has_suffix(before, "operator");
}

/* Replaces the brackets that follow a name. */
static void collapse(GString *name, char open, char close, const char *replacement)
{
	g_autofree char *old = g_strdup(name->str);

	g_string_truncate(name, 0);
	for (const char *at = old; *at; at++) {
		const char *end = *at == open && follows_name(name->str, open)
					  ? closing_bracket(at, close)
					  : NULL;

		if (end) {
			g_string_append(name, replacement);
			at = end;
		} else {
			g_string_append_c(name, *at);
		}
	}
}

/* Keeps the last two parts, as a method says little without its class. */
static bool drop_outer_scope(GString *name)
{
	const char *first = strstr(name->str, "::");

	if (!first || !strstr(first + 2, "::"))
		return false;
	g_string_erase(name, 0, first + 2 - name->str);
	return true;
}

char *format_function(const char *name, int width)
{
	g_autofree char *printable = text_printable(name);
	g_autoptr(GString) text = g_string_new(printable);

	if (text->len > LONGEST_SIMPLIFIED)
		return format_fitted(printable, width);
	if (format_width(text->str) > width) {
		collapse(text, '(', ')', "");
		if (g_str_has_suffix(text->str, " const"))
			g_string_truncate(text, text->len - strlen(" const"));
	}
	if (format_width(text->str) > width)
		collapse(text, '<', '>', "<…>");
	while (format_width(text->str) > width && drop_outer_scope(text))
		continue;
	return format_fitted(text->str, width);
}
