#include "output/terminal.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "output/format.h"

/* A figure stays with its unit, and an option with its value. */
#define BREAKING_BLANK "(?<!--view) (?![num]?s\\b)"

enum {
	NARROWEST = 40,
	USUAL_WIDTH = 80,
	FILE_TEXT_WIDTH = 120,
	WIDEST = 10000
};

static int width_of(int fd)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	gint64 width;

	if (columns && g_ascii_string_to_signed(columns, 10, 1, WIDEST, &width, NULL))
		return (int)width;
	return ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
}

struct terminal terminal_of(FILE *out)
{
	struct terminal terminal = { .out = out };
	const char *no_colour = getenv("NO_COLOR");

	if (isatty(fileno(out))) {
		terminal.width = MAX(width_of(fileno(out)), NARROWEST);
		terminal.colour =
			!(no_colour && *no_colour) && g_strcmp0(getenv("TERM"), "dumb") != 0;
	}
	return terminal;
}

int terminal_text_width(const struct terminal *terminal)
{
	return terminal->width ? terminal->width : FILE_TEXT_WIDTH;
}

void terminal_write(const struct terminal *terminal, enum tone tone, const char *printable)
{
	static const char *const codes[] = {
		[TONE_STRONG] = "1",   [TONE_FAINT] = "2",    [TONE_ACCENT] = "36",
		[TONE_WARNING] = "33", [TONE_ALARM] = "1;31",
	};

	if (terminal->colour && tone != TONE_PLAIN)
		fprintf(terminal->out, "\033[%sm%s\033[0m", codes[tone], printable);
	else
		fputs(printable, terminal->out);
}

void terminal_write_wrapped(const struct terminal *terminal, enum tone tone, int column,
			    const char *text)
{
	g_autofree char *printable = text_printable(text);
	g_auto(GStrv) words = g_regex_split_simple(BREAKING_BLANK, printable, 0, 0);
	g_autoptr(GString) line = g_string_new(NULL);
	int room = terminal->width ? MAX(terminal->width - column, NARROWEST / 2) : G_MAXINT;

	for (char **each = words; *each; each++) {
		g_autofree char *word = format_fitted(*each, room);

		if (line->len && format_width(line->str) + format_width(word) >= room) {
			terminal_write(terminal, tone, line->str);
			fprintf(terminal->out, "\n%*s", column, "");
			g_string_truncate(line, 0);
		}
		g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
	}
	terminal_write(terminal, tone, line->str);
	fputc('\n', terminal->out);
}
