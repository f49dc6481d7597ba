#include "watch/live/canvas.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <termcap.h>

#define ESCAPE_DELAY_MS 50

static bool has_colour, has_utf8;

bool canvas_is_possible(void)
{
	const char *name = getenv("TERM");

	return name && tgetent(NULL, name) == 1 && tgetstr("cm", NULL);
}

bool canvas_open(int fd)
{
	FILE *out = fdopen(fd, "w");

	/* They would fix the size for good. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	(void)setlocale(LC_CTYPE, "");
	has_utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
	if (!out || !newterm(NULL, out, stdin))
		return false;
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	has_colour = !*(getenv("NO_COLOR") ?: "") && has_colors() && start_color() == OK &&
		     use_default_colors() == OK;
	if (has_colour) {
		init_pair(TONE_ACCENT, COLOR_CYAN, -1);
		init_pair(TONE_WARNING, COLOR_YELLOW, -1);
		init_pair(TONE_ALARM, COLOR_RED, -1);
	}
	return true;
}

void canvas_close(void)
{
	endwin();
}

int canvas_read_key(void)
{
	static const int keys[][2] = {
		{ ERR, CANVAS_NO_KEY },		 { KEY_ENTER, CANVAS_ENTER },
		{ '\r', CANVAS_ENTER },		 { KEY_BACKSPACE, CANVAS_BACKSPACE },
		{ '\b', CANVAS_BACKSPACE },	 { KEY_UP, CANVAS_UP },
		{ KEY_DOWN, CANVAS_DOWN },	 { KEY_LEFT, CANVAS_LEFT },
		{ KEY_RIGHT, CANVAS_RIGHT },	 { KEY_PPAGE, CANVAS_PAGE_UP },
		{ KEY_NPAGE, CANVAS_PAGE_DOWN }, { KEY_HOME, CANVAS_HOME },
		{ KEY_END, CANVAS_END },
	};
	const int key = getch();

	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		if (keys[i][0] == key)
			return keys[i][1];
	}
	if (key == '\f')
		clearok(stdscr, TRUE);
	return key > UCHAR_MAX ? CANVAS_OTHER_KEY : key;
}

int canvas_width(void)
{
	return COLS;
}

int canvas_height(void)
{
	return LINES;
}

void canvas_begin(void)
{
	erase();
}

static attr_t attributes_of(enum tone tone)
{
	if (tone == TONE_STRONG)
		return A_BOLD;
	if (tone == TONE_FAINT)
		return A_DIM;
	return has_colour ? COLOR_PAIR(tone) : A_NORMAL;
}

static int width_of(const char *text)
{
	const gunichar character = g_utf8_get_char(text);

	return g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
}

/* For a locale in which ncurses would show each other byte as an escape. */
static char *in_ascii(const char *text)
{
	GString *plain = g_string_new(NULL);

	for (; *text; text = g_utf8_next_char(text)) {
		const gunichar character = g_utf8_get_char(text);

		g_string_append_c(plain, character < 0x80      ? (char)character
					 : character == 0x2026 ? '~'
					 : character == 0x2022 ? '*'
							       : '?');
	}
	return g_string_free(plain, FALSE);
}

void canvas_put(int line, enum tone tone, bool is_marked, const char *text)
{
	g_autoptr(GString) fitted = g_string_new(NULL);
	g_autofree char *shown = NULL;
	int width = 0;

	if (line < 0 || line >= LINES)
		return;
	for (const char *next; *text; text = next) {
		next = g_utf8_next_char(text);
		width += width_of(text);
		if (width > COLS - (*next != '\0')) {
			g_string_append(fitted, "…");
			break;
		}
		g_string_append_len(fitted, text, next - text);
	}
	shown = has_utf8 ? g_strdup(fitted->str) : in_ascii(fitted->str);
	attrset(attributes_of(tone) | (is_marked ? A_REVERSE : A_NORMAL));
	if (is_marked)
		mvhline(line, 0, ' ', COLS);
	mvaddstr(line, 0, shown);
	attrset(A_NORMAL);
}

void canvas_show(void)
{
	refresh();
}

void canvas_wrap(GPtrArray *lines, const char *text, int indent)
{
	indent = MIN(indent, COLS / 2);
	for (int margin = 0; *text; margin = indent) {
		const char *end = text, *blank = NULL;

		for (int width = margin; *end && (end == text || width + width_of(end) <= COLS);
		     end = g_utf8_next_char(end)) {
			width += width_of(end);
			if (*end == ' ' && width > indent + 1)
				blank = end;
		}
		if (*end && *end != ' ' && blank)
			end = blank;
		g_ptr_array_add(lines,
				g_strdup_printf("%*s%.*s", margin, "", (int)(end - text), text));
		text = end + strspn(end, " ");
	}
}
