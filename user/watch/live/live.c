#include "watch/live/live.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "watch/live/blocks.h"
#include "watch/live/canvas.h"
#include "watch/live/draw.h"

/* Two bulletins, however they are timed. */
#define REFRESH_NS (900 * NS_PER_MS)
#define HISTORY_NS (20 * NS_PER_S)
/* Shorter stalls are found too, by an analysis that happens to cover them. */
#define URGENT_STALL_NS (50 * NS_PER_MS)
/* The first analyses have too little to go by. */
#define EAGER_REFRESHES 3

struct live {
	struct feed feed;
	struct activity activity;
	struct analyst analyst;
	struct board board;
	struct screen screen;
	bool has_screen;
	int refreshes;
	struct board_row analysed; /* the totals when the last analysis began */
	int follow_ups;		   /* analyses that a change still has to come */
	int64_t told_ns;
};

bool live_can_draw(void)
{
	return canvas_is_possible();
}

static int take_records(void *activity, const struct record_batch *batch,
			struct error *err G_GNUC_UNUSED)
{
	activity_take(activity, batch);
	return 0;
}

/* By a quarter of one thread's time, and by a third of what it was. */
static bool differs(double now, double before)
{
	return fabs(now - before) > MAX(25, before / 3);
}

static bool has_changed(const struct live *live)
{
	const struct board_row *now = &live->board.total, *before = &live->analysed;

	return differs(now->running, before->running) || differs(now->runnable, before->runnable) ||
	       differs(now->blocked + now->unjudged, before->blocked + before->unjudged);
}

static void analyse(struct live *live, enum urgency urgency)
{
	if (live->screen.is_paused ||
	    !analyst_consider(&live->analyst, &live->feed, &live->activity, urgency))
		return;
	live->analysed = live->board.total;
	live->follow_ups = MAX(live->follow_ups - 1, 0);
}

static void refresh_board(struct live *live)
{
	const int64_t now_ns = live->feed.latest.now_ns;

	if (!live->screen.is_paused)
		board_fill(&live->board, &live->activity, now_ns);
	activity_begin_period(&live->activity, now_ns);
	/* What has only just begun may be too small a part of the window to be a finding. */
	if (live->refreshes++ < EAGER_REFRESHES)
		live->follow_ups = 1;
	else if (has_changed(live))
		live->follow_ups = 2;
	analyse(live, live->follow_ups || live->activity.suspicion.since_ns ? URGENCY_CHANGE
									    : URGENCY_ROUTINE);
	if (!live->has_screen)
		blocks_print(&live->board, &live->analyst, &live->told_ns);
}

/* Returns whether it was time for a refresh. */
static bool take_news(struct live *live)
{
	struct feed *feed = &live->feed;
	int64_t now_ns;

	if (!feed_receive(feed, take_records, &live->activity) || feed->latest.is_last)
		return false;
	now_ns = feed->latest.now_ns;
	activity_settle(&live->activity, now_ns);
	feed_forget_before(feed, now_ns - HISTORY_NS);
	if (!live->activity.period_start_ns)
		activity_begin_period(&live->activity, now_ns);
	if (now_ns - live->activity.period_start_ns < REFRESH_NS)
		return false;
	refresh_board(live);
	return true;
}

/* The last warning or save among the lines that are kept back from the terminal. */
static void read_message(struct live *live)
{
	const int fd = live->feed.link->messages_fd;
	char text[1024] = "";
	struct stat status;
	g_auto(GStrv) lines = NULL;

	if (fstat(fd, &status) < 0 || pread(fd, text, sizeof(text) - 1,
					    MAX(status.st_size - (off_t)sizeof(text) + 1, 0)) <= 0)
		return;
	lines = g_strsplit(text, "\n", -1);
	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, "unspool: ") && !g_str_has_prefix(*line, "Saved: "))
			continue;
		g_free(live->screen.message);
		live->screen.message = text_printable(*line);
	}
}

/* Returns false to quit. */
static bool take_keys(struct live *live)
{
	for (int key; (key = canvas_read_key()) != CANVAS_NO_KEY;) {
		const enum screen_wish wish = screen_take_key(&live->screen, key);

		if (wish == WISH_QUIT)
			return false;
		if (wish == WISH_ANALYSIS && live->refreshes)
			analyse(live, URGENCY_ASKED);
	}
	return true;
}

static void watch(struct live *live)
{
	struct pollfd fds[] = {
		{ .fd = live->feed.link->socket_fd, .events = POLLIN },
		{ .fd = live->analyst.done_fd, .events = POLLIN },
		{ .fd = live->has_screen ? STDIN_FILENO : -1, .events = POLLIN },
	};

	for (bool is_stale = true; !live->feed.has_ended;) {
		if (live->has_screen && is_stale) {
			read_message(live);
			screen_draw(&live->screen);
		}
		/* A paused screen keeps its findings too. A resize interrupts the wait. */
		fds[1].fd = live->screen.is_paused ? -1 : live->analyst.done_fd;
		is_stale = poll(fds, G_N_ELEMENTS(fds), -1) < 0 || fds[1].revents || fds[2].revents;
		if (fds[1].revents && live->analyst.running) {
			analyst_collect(&live->analyst, &live->activity);
			screen_update_details(&live->screen);
		}
		is_stale |= take_news(live);
		/* Under nohup the recording outlives its terminal. */
		if (fds[2].revents & (POLLHUP | POLLERR | POLLNVAL))
			fds[2].fd = -1;
		if (live->has_screen && !take_keys(live))
			return;
	}
}

/* Here and not only in the collector, which may have been killed. */
static void print_messages(const struct watch_link *link)
{
	char text[4096];
	ssize_t count;

	for (off_t at = 0; (count = pread(link->messages_fd, text, sizeof(text), at)) > 0;
	     at += count) {
		if (write(link->terminal_fd, text, count) != count)
			break;
	}
	(void)!ftruncate(link->messages_fd, 0);
}

int live_run(const struct watch_link *link, const void *unused G_GNUC_UNUSED)
{
	struct live live = { 0 };

	feed_init(&live.feed, link);
	activity_init(&live.activity, link->collector_pid);
	live.activity.stall_ns = URGENT_STALL_NS;
	analyst_init(&live.analyst);
	screen_init(&live.screen, &live.board, &live.analyst);
	/* The first bulletin says that the recording has begun. */
	poll(&(struct pollfd){ .fd = link->socket_fd, .events = POLLIN }, 1, -1);
	take_news(&live);
	live.has_screen =
		link->terminal_fd >= 0 && !live.feed.has_ended && canvas_open(link->terminal_fd);
	watch(&live);
	if (live.has_screen)
		canvas_close();
	if (live.has_screen && live.feed.has_ended)
		print_messages(link);
	screen_clear(&live.screen);
	board_clear(&live.board);
	analyst_clear(&live.analyst);
	activity_clear(&live.activity);
	feed_clear(&live.feed);
	return 0;
}
