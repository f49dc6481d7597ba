#include "watch/live/blocks.h"

#include <inttypes.h>

#include "base/text_fit.h"

#define MOST_ROWS 5
#define MOST_FINDINGS 3
#define COMMAND_WIDTH 60
#define ROW_FORMAT "  %7s %9s %9s %9s  %s\n"

static void add_rows(GString *block, const struct board *board)
{
	g_autoptr(GPtrArray) rows = board_select(board->processes, "", ORDER_BUSY);

	g_string_append_printf(block, ROW_FORMAT, "PID", "Running%", "Runnable%", "Blocked%",
			       "Command");
	for (guint i = 0; i < MIN(rows->len, MOST_ROWS); i++) {
		const struct board_row *row = rows->pdata[i];
		g_autofree char *pid = g_strdup_printf("%" PRId64, row->pid);
		g_autofree char *running = board_share_text(row->running);
		g_autofree char *runnable = board_share_text(row->runnable);
		g_autofree char *blocked = board_blocked_text(row);
		g_autofree char *command = format_fitted(row->title, COMMAND_WIDTH);

		g_string_append_printf(block, ROW_FORMAT, pid, running, runnable, blocked, command);
	}
}

void blocks_print(const struct board *board, const struct analyst *analyst, int64_t *told_ns)
{
	g_autoptr(GString) block = g_string_new(NULL);
	g_autofree char *headline = board_headline(board);
	g_autofree char *analysed = board_clock_text(analyst->until_ns ?: board->time_ns);
	const int64_t known_ns = *told_ns;

	g_string_append_printf(block, "%s\n", headline);
	add_rows(block, board);
	for (guint i = 0; i < MIN(analyst->findings->len, MOST_FINDINGS); i++)
		g_string_append_printf(block, "  Finding as of %s: %s\n", analysed,
				       (const char *)analyst->findings->pdata[i]);
	for (guint i = analyst->stalls->len; i--;) {
		const struct recent_stall *stall =
			&g_array_index(analyst->stalls, struct recent_stall, i);

		if (stall->end_ns > known_ns)
			g_string_append_printf(block, "  Stall at %s\n", stall->text);
		*told_ns = MAX(*told_ns, stall->end_ns);
	}
	(void)fprintf(stderr, "%s\n", block->str);
}
