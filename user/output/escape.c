#include "output/escape.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"

static void append_character(GString *out, gunichar c)
{
	if (c < 0x80)
		g_string_append_c(out, (char)c);
	else
		g_string_append_unichar(out, c);
}

static bool is_control(gunichar c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0);
}

/* Spreadsheets skip leading blanks. A plain negative number is harmless, and should stay one. */
static bool looks_like_formula(const char *text)
{
	const char *start = text + strspn(text, " \t\r\n");

	if (start[0] == '-' && start[1] && !start[1 + strspn(start + 1, "0123456789.")])
		return false;
	return (*start && strchr("=+-@", *start)) || *text == '\t' || *text == '\r';
}

void csv_append_field(GString *out, const char *text)
{
	bool quoted;

	if (!text)
		return;
	/* In many locales a spreadsheet splits at semicolons. */
	quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
	if (quoted)
		g_string_append_c(out, '"');
	if (looks_like_formula(text))
		g_string_append_c(out, '\'');
	while (*text) {
		gunichar c = text_next_character(&text);

		if (c == '"')
			g_string_append_c(out, '"');
		if (is_control(c) && c != '\n' && c != '\t')
			g_string_append_printf(out, "\\x%02x", c);
		else
			append_character(out, c);
	}
	if (quoted)
		g_string_append_c(out, '"');
}

void markup_append_text(GString *out, const char *text)
{
	while (text && *text) {
		gunichar c = text_next_character(&text);

		if (c == '<')
			g_string_append(out, "&lt;");
		else if (c == '>')
			g_string_append(out, "&gt;");
		else if (c == '&')
			g_string_append(out, "&amp;");
		else if (c == '"' || c == '\'' || c == '\n' || c == '\t')
			g_string_append_printf(out, "&#%u;", c);
		else if (is_control(c)) /* XML cannot hold these, even as references */
			g_string_append_printf(out, "\\x%02x", c);
		else
			append_character(
				out, c == 0xfffe || c == 0xffff ? TEXT_REPLACEMENT_CHARACTER : c);
	}
}

void markup_write_text(FILE *out, const char *text)
{
	g_autoptr(GString) escaped = g_string_sized_new(127);

	markup_append_text(escaped, text);
	fwrite(escaped->str, 1, escaped->len, out);
}
