#include "watch/live/draw.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/text_fit.h"
#include "watch/live/canvas.h"

#define MOST_FINDINGS 3
#define NAME_WIDTH 15
/* A terminal this wide has room for each row's cgroup. */
#define WIDE 140
#define CGROUP_WIDTH 36
#define DETAILS_INDENT 12

static const char *const order_names[BOARD_ORDERS] = { "busy",	  "running", "runnable",
						       "blocked", "pid",     "name" };

static char *window_text(const struct screen *screen)
{
	const struct analyst *analyst = screen->analyst;
	g_autofree char *clock = board_clock_text(analyst->until_ns);

	if (!analyst->model)
		return g_strdup("not analysed yet");
	return g_strdup_printf("in the %.0f s up to %s",
			       (double)(analyst->until_ns - analyst->from_ns) / NS_PER_S, clock);
}

/* Each of these draws from `line` on, and returns the line after its last. */
static int draw_findings(const struct screen *screen, int line, int most_lines)
{
	const GPtrArray *findings = screen->analyst->findings;
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *window = window_text(screen);
	g_autofree char *heading = NULL;
	guint shown = 0, whole = 0;

	for (; shown < MIN(findings->len, MOST_FINDINGS); shown++) {
		g_autofree char *text = g_strconcat("• ", findings->pdata[shown], NULL);

		canvas_wrap(lines, text, 2);
		if (shown && (int)lines->len > most_lines)
			break;
		whole = MIN(lines->len, (guint)most_lines);
	}
	if (shown < findings->len)
		heading = g_strdup_printf("Findings %s (%u of %u)", window, shown, findings->len);
	else
		heading = g_strdup_printf("%s %s",
					  findings->len || !screen->analyst->model ? "Findings"
										   : "No findings",
					  window);
	canvas_put(line++, TONE_STRONG, false, heading);
	for (guint i = 0; i < whole; i++)
		canvas_put(line++, TONE_WARNING, false, lines->pdata[i]);
	return line;
}

static int draw_stalls(const struct screen *screen, int line, int most_lines)
{
	const GArray *stalls = screen->analyst->stalls;
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	canvas_put(line++, TONE_STRONG, false, stalls->len ? "Recent stalls" : "No stalls seen");
	for (guint i = 0; i < stalls->len && (int)lines->len < most_lines; i++) {
		const guint before = lines->len;

		canvas_wrap(lines, g_array_index(stalls, struct recent_stall, i).text, 14);
		if (before && (int)lines->len > most_lines)
			g_ptr_array_set_size(lines, (int)before);
		if (lines->len == before)
			break;
	}
	for (int i = 0; i < MIN((int)lines->len, most_lines); i++)
		canvas_put(line++, TONE_PLAIN, false, lines->pdata[i]);
	return line;
}

static void add_cell(GString *text, const char *printable, int width)
{
	g_autofree char *fitted = format_fitted(printable, width);

	g_string_append_printf(text, "%s%*s ", fitted, width - format_width(fitted), "");
}

/* The cells are the two numbers, the three times, the name, the cgroup and the command. */
static void draw_cells(const struct screen *screen, int line, const char *const *cells,
		       enum tone tone, bool is_marked)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%7s %7s %8s %9s %8s  ", cells[0], cells[1], cells[2], cells[3],
			cells[4]);
	if (screen->shows_threads || canvas_width() >= WIDE)
		add_cell(text, cells[5], NAME_WIDTH);
	if (canvas_width() >= WIDE)
		add_cell(text, cells[6], CGROUP_WIDTH);
	g_string_append(text, cells[7]);
	canvas_put(line, tone, is_marked, text->str);
}

static void draw_row(const struct screen *screen, int line, const struct board_row *row,
		     bool is_chosen)
{
	g_autofree char *pid = g_strdup_printf("%" PRId64, row->pid);
	g_autofree char *second = g_strdup_printf("%" PRId64, row->tid ?: row->threads);
	g_autofree char *running = board_share_text(row->running);
	g_autofree char *runnable = board_share_text(row->runnable);
	g_autofree char *blocked = board_blocked_text(row);

	draw_cells(screen, line,
		   (const char *[]){ pid, second, running, runnable, blocked, row->name,
				     row->cgroup, row->title },
		   TONE_PLAIN, is_chosen);
}

static void draw_table(struct screen *screen, int line, int end)
{
	const int room = MAX(end - line - 1, 1);
	int chosen;
	g_autoptr(GPtrArray) rows = screen_rows(screen, &chosen);

	draw_cells(screen, line++,
		   (const char *[]){ "PID", screen->shows_threads ? "TID" : "Threads", "Running%",
				     "Runnable%", "Blocked%", "Name", "Cgroup", "Command" },
		   TONE_ACCENT, false);
	screen->top =
		CLAMP(MIN(screen->top, (int)rows->len - room), MAX(chosen - room + 1, 0), chosen);
	for (int i = screen->top; i < (int)rows->len && line < end; i++)
		draw_row(screen, line++, rows->pdata[i], i == chosen);
	if (!rows->len && screen->filter->len)
		canvas_put(line, TONE_FAINT, false, "No row matches the filter. Esc clears it.");
}

static void draw_details(struct screen *screen, int line, int end)
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *window = window_text(screen);

	canvas_put(line++, TONE_ACCENT, false, screen->opened_title);
	canvas_put(line++, TONE_FAINT, false, window);
	for (guint i = 0; i < screen->details->len; i++)
		canvas_wrap(lines, screen->details->pdata[i], DETAILS_INDENT);
	screen->top = CLAMP((int)lines->len - (end - line), 0, screen->top);
	for (guint i = (guint)screen->top; i < lines->len && line < end; i++) {
		const char *text = lines->pdata[i];

		canvas_put(line++, *text == ' ' ? TONE_PLAIN : TONE_STRONG, false, text);
	}
}

static char *keys_text(const struct screen *screen)
{
	g_autofree char *filter = text_printable(screen->filter->str);

	if (screen->is_typing)
		return g_strdup_printf("Filter: %s_", filter);
	if (screen->details)
		return g_strdup("q quit  Esc back  Up/Down scroll  p pause  r analyse");
	return g_strdup_printf(
		"q quit  s sort:%s  / filter%s%s  t %s  p pause  Enter open  r analyse",
		order_names[screen->order], *filter ? ":" : "", filter,
		screen->shows_threads ? "processes" : "threads");
}

void screen_draw(struct screen *screen)
{
	const int height = canvas_height();
	const int end = height - 1 - !!screen->message;
	g_autofree char *keys = keys_text(screen);
	g_autofree char *totals =
		screen->board->threads ? board_headline(screen->board) : g_strdup("Recording…");
	g_autofree char *headline = g_strconcat(screen->is_paused ? "PAUSED  " : "", totals, NULL);
	int line = 1;

	canvas_begin();
	canvas_put(0, TONE_PLAIN, true, headline);
	if (screen->details) {
		draw_details(screen, line, end);
	} else {
		line = draw_findings(screen, line, height / 4);
		line = draw_stalls(screen, line, height / 6);
		draw_table(screen, line + 1, end);
	}
	if (screen->message)
		canvas_put(end, TONE_ALARM, false, screen->message);
	canvas_put(height - 1, TONE_PLAIN, true, keys);
	canvas_show();
}
