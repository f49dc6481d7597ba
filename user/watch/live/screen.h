/* The live view on a terminal: what is where, and what the keys do. */
#pragma once

#include "watch/live/analyst.h"
#include "watch/live/board.h"

struct screen {
	const struct board *board;
	const struct analyst *analyst;
	char *message; /* the last line that unspool has printed; may be NULL */

	enum board_order order;
	bool shows_threads, is_paused, is_typing;
	GString *filter;
	int64_t chosen_id; /* the row under the cursor; 0 for whichever is first */
	int top;	   /* the first row or line that is shown */

	/* The row that is open, if `details` is set. */
	char *opened_title;
	GPtrArray *details;
};

enum screen_wish {
	WISH_NOTHING,
	WISH_ANALYSIS,
	WISH_QUIT
};

void screen_init(struct screen *screen, const struct board *board, const struct analyst *analyst);
void screen_clear(struct screen *screen);

enum screen_wish screen_take_key(struct screen *screen, int key);
/* Call it when the analyst has a new model. */
void screen_update_details(struct screen *screen);

/* The rows as they are shown, and the index of the chosen one; 0 if there are none. */
GPtrArray *screen_rows(const struct screen *screen, int *chosen);
