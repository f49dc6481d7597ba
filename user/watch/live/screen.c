#include "watch/live/screen.h"

#include <inttypes.h>

#include "watch/live/canvas.h"

#define LONGEST_FILTER 100

void screen_init(struct screen *screen, const struct board *board, const struct analyst *analyst)
{
	*screen =
		(struct screen){ .board = board, .analyst = analyst, .filter = g_string_new(NULL) };
}

static void close_row(struct screen *screen)
{
	g_clear_pointer(&screen->details, g_ptr_array_unref);
	g_clear_pointer(&screen->opened_title, g_free);
	screen->top = 0;
}

void screen_clear(struct screen *screen)
{
	close_row(screen);
	g_string_free(screen->filter, TRUE);
	g_free(screen->message);
}

GPtrArray *screen_rows(const struct screen *screen, int *chosen)
{
	GPtrArray *rows = board_select(screen->shows_threads ? screen->board->threads
							     : screen->board->processes,
				       screen->filter->str, screen->order);

	*chosen = 0;
	for (guint i = 0; i < rows->len; i++) {
		if (((struct board_row *)rows->pdata[i])->id == screen->chosen_id)
			*chosen = (int)i;
	}
	return rows;
}

void screen_update_details(struct screen *screen)
{
	if (!screen->opened_title)
		return;
	g_clear_pointer(&screen->details, g_ptr_array_unref);
	screen->details =
		analyst_explain(screen->analyst, screen->chosen_id, screen->shows_threads);
}

static void open_row(struct screen *screen)
{
	int chosen;
	g_autoptr(GPtrArray) rows = screen_rows(screen, &chosen);
	const struct board_row *row = rows->len ? rows->pdata[chosen] : NULL;

	if (!row)
		return;
	screen->chosen_id = row->id;
	screen->top = 0;
	screen->opened_title = g_strdup_printf("%s (%" PRId64 "): %s", row->name,
					       row->tid ?: row->pid, row->command);
	screen_update_details(screen);
}

/* 0 for a key that does not move. */
static int step_of(int key)
{
	switch (key) {
	case CANVAS_UP:
	case 'k':
		return -1;
	case CANVAS_DOWN:
	case 'j':
		return 1;
	case CANVAS_PAGE_UP:
		return -canvas_height() / 2;
	case CANVAS_PAGE_DOWN:
		return canvas_height() / 2;
	case CANVAS_HOME:
		return -G_MAXINT / 2;
	case CANVAS_END:
		return G_MAXINT / 2;
	default:
		return 0;
	}
}

static void move_by(struct screen *screen, int step)
{
	int chosen;
	g_autoptr(GPtrArray) rows = screen_rows(screen, &chosen);

	if (screen->details)
		screen->top = CLAMP(screen->top + step, 0, G_MAXINT / 2);
	else if (rows->len)
		screen->chosen_id =
			((struct board_row *)
				 rows->pdata[CLAMP(chosen + step, 0, (int)rows->len - 1)])
				->id;
}

static void type_filter(struct screen *screen, int key)
{
	GString *filter = screen->filter;
	const char *last = g_utf8_find_prev_char(filter->str, filter->str + filter->len);

	screen->is_typing = key != CANVAS_ENTER && key != CANVAS_ESCAPE;
	if (key == CANVAS_ESCAPE)
		g_string_truncate(filter, 0);
	else if (key == CANVAS_BACKSPACE)
		g_string_truncate(filter, last ? last - filter->str : 0);
	else if (key >= ' ' && key < CANVAS_UP && filter->len < LONGEST_FILTER)
		g_string_append_c(filter, (char)key);
}

static void take_table_key(struct screen *screen, int key)
{
	if (key == 's' || key == 'S') {
		screen->order =
			(screen->order + (key == 's' ? 1 : BOARD_ORDERS - 1)) % BOARD_ORDERS;
		screen->chosen_id = 0;
	} else if (key == 't') {
		screen->shows_threads = !screen->shows_threads;
		screen->chosen_id = 0;
	} else if (key == '/' || key == CANVAS_ESCAPE) {
		screen->is_typing = key == '/';
		g_string_truncate(screen->filter, 0);
	} else if (key == CANVAS_ENTER || key == CANVAS_RIGHT) {
		open_row(screen);
	}
}

enum screen_wish screen_take_key(struct screen *screen, int key)
{
	const bool was_open = screen->details;

	if (screen->is_typing)
		type_filter(screen, key);
	else if (key == 'q')
		return WISH_QUIT;
	else if (key == 'r')
		return WISH_ANALYSIS;
	else if (key == 'p' || key == ' ')
		screen->is_paused = !screen->is_paused;
	else if (step_of(key))
		move_by(screen, step_of(key));
	else if (!was_open)
		take_table_key(screen, key);
	else if (key == CANVAS_ESCAPE || key == CANVAS_ENTER || key == CANVAS_LEFT)
		close_row(screen);
	return screen->details && !was_open ? WISH_ANALYSIS : WISH_NOTHING;
}
