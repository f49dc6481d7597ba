#include <criterion/criterion.h>

#include "base/clock.h"
#include "record/keeper/timers.h"

/* Every sample weighs the same, so what a round gains is the error in a function's time. */
Test(timers, rounds_gain_and_lose_one_sample_in_turn_at_any_rate)
{
	for (int64_t mean_ns = NS_PER_MS / 10; mean_ns <= NS_PER_S; mean_ns *= 10) {
		struct timers timers = { .mean_period_ns = mean_ns };

		for (int i = 0; i < 1000; i++) {
			const struct timer_round round = timers_next_round(&timers);
			const double gained =
				(double)((mean_ns - round.period_ns) * round.samples) /
				(double)mean_ns;

			cr_assert_float_eq(gained, i % 2 ? -1 : 1, 0.3);
			cr_assert_leq(llabs(round.period_ns - mean_ns), mean_ns / 20);
		}
	}
}
