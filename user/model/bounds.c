#include "model/bounds.h"

#include <errno.h>

#include "base/clock.h"

/* From three years up, a time counts from the epoch, not from the start of the recording. */
#define EPOCH_INSTANTS_FROM 100000000000000000LL
#define DAY_NS (NS_PER_S * 24 * 3600)

enum origin {
	FROM_END,
	FROM_START,
	FROM_EPOCH
};

static enum origin origin_of(int64_t time)
{
	return time < 0 ? FROM_END : time < EPOCH_INSTANTS_FROM ? FROM_START : FROM_EPOCH;
}

static int64_t instant_of(int64_t time, struct span whole)
{
	const int64_t origins[] = {
		[FROM_END] = whole.end, [FROM_START] = whole.start, [FROM_EPOCH] = 0
	};

	return origins[origin_of(time)] + time;
}

/* That time of day, `days` after the day of `instant`. mktime minds summer time. */
static int64_t on_day_of(int64_t instant, int days, struct time_of_day clock)
{
	const time_t seconds = instant / NS_PER_S;
	const int wanted = (int)(clock.since_midnight_ns / NS_PER_S);
	struct tm day;

	localtime_r(&seconds, &day);
	day.tm_mday += days;
	day.tm_hour = wanted / 3600;
	day.tm_min = wanted / 60 % 60;
	day.tm_sec = wanted % 60;
	day.tm_isdst = -1;
	return CLAMP(mktime(&day), 0, INT64_MAX / NS_PER_S - 1) * NS_PER_S +
	       clock.since_midnight_ns % NS_PER_S;
}

/* Its last occurrence within the span, or else the one that is nearest to it. */
static int64_t nearest_to(struct span span, struct time_of_day clock)
{
	int64_t before = on_day_of(span.end, 0, clock), after = on_day_of(span.end, 1, clock);

	if (before > span.end) {
		after = before;
		before = on_day_of(span.end, -1, clock);
	}
	return span.start - before <= after - span.end ? before : after;
}

struct span bounds_of(const struct model_filter *filter, struct span whole)
{
	int64_t from = filter->from_clock.is_given ? nearest_to(whole, filter->from_clock)
						   : instant_of(filter->from_ns, whole);
	int64_t to = filter->to_ns ? instant_of(filter->to_ns, whole) : whole.end;

	/* --to is the first such time after --from, unless it is just before, and so a mistake. */
	if (filter->to_clock.is_given && filter->from_clock.is_given)
		to = nearest_to((struct span){ .start = from, .end = from + DAY_NS / 2 },
				filter->to_clock);
	else if (filter->to_clock.is_given)
		to = nearest_to(whole, filter->to_clock);
	return (struct span){ .start = MAX(from, whole.start), .end = MIN(to, whole.end) };
}

bool bounds_are_reversed(const struct model_filter *filter)
{
	return filter->to_ns && origin_of(filter->to_ns) == origin_of(filter->from_ns) &&
	       filter->to_ns <= filter->from_ns;
}

static char *local_text(int64_t instant)
{
	const time_t seconds = instant / NS_PER_S;
	char text[64] = "";
	struct tm local;

	(void)strftime(text, sizeof(text), "%F %T", localtime_r(&seconds, &local));
	return g_strdup_printf("%s.%03d", text, (int)(instant % NS_PER_S / NS_PER_MS));
}

int bounds_refuse(const struct model_filter *filter, struct span whole, struct error *err)
{
	g_autofree char *start = local_text(whole.start), *end = local_text(whole.end);
	const double seconds = (double)(whole.end - whole.start) / NS_PER_S;

	if (!filter->from_clock.is_given && !filter->to_clock.is_given &&
	    origin_of(MAX(filter->from_ns, filter->to_ns)) != FROM_EPOCH)
		return fail(err, -ERANGE,
			    "the chosen span is empty; --from and --to count from the start of the "
			    "recording, which lasts %.3f s",
			    seconds);
	if (origin_of(whole.start) != FROM_EPOCH)
		return fail(err, -ERANGE,
			    "this input does not tell the time of day; count from its start, as it "
			    "lasts %.3f s",
			    seconds);
	return fail(err, -ERANGE,
		    "the chosen span is empty; the recording covers %s to %s, local time", start,
		    end);
}
