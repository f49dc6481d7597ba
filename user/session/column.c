#include "session/column.h"

#include "session/record.h"

enum guess {
	GUESS_CONSTANT, /* one value for all rows */
	GUESS_ZERO,
	GUESS_PREVIOUS,
	GUESS_STEADY,	 /* the previous value and step, as for a timer */
	GUESS_NEIGHBOUR, /* the same row of the column before; higher values look further back */
	GUESS_COUNT = GUESS_NEIGHBOUR + 3,
};

struct guesser {
	enum guess guess;
	const int64_t *neighbour;
	uint64_t previous, step;
};

static struct guesser guesser_for(enum guess guess, const int64_t *values, size_t rows)
{
	struct guesser guesser = { .guess = guess };

	if (guess >= GUESS_NEIGHBOUR)
		guesser.neighbour = values - rows * (guess - GUESS_NEIGHBOUR + 1);
	return guesser;
}

static uint64_t next_guess(const struct guesser *guesser, size_t row)
{
	if (guesser->neighbour)
		return guesser->neighbour[row] == RECORD_NULL ? 0 : guesser->neighbour[row];
	if (guesser->guess == GUESS_STEADY)
		return guesser->previous + guesser->step;
	return guesser->guess == GUESS_PREVIOUS ? guesser->previous : 0;
}

static void learn(struct guesser *guesser, uint64_t value)
{
	guesser->step = guesser->previous ? value - guesser->previous : 0;
	guesser->previous = value;
}

/* 0 stands for NULL. It also comes of the one difference that has no code. */
static uint64_t code_of(struct guesser *guesser, size_t row, int64_t value)
{
	uint64_t code;

	if (value == RECORD_NULL)
		return 0;
	code = zigzag(value - next_guess(guesser, row)) + 1;
	learn(guesser, value);
	return code;
}

/* Roughly the bits left after compression, which makes little of a repeated code. */
static uint64_t cost_of(enum guess guess, const int64_t *values, size_t rows, uint64_t to_beat)
{
	struct guesser guesser = guesser_for(guess, values, rows);
	uint64_t bits = 0, last = 0;

	for (size_t row = 0; row < rows && bits < to_beat; row++) {
		uint64_t code = code_of(&guesser, row, values[row]);

		if (!code && values[row] != RECORD_NULL)
			return UINT64_MAX;
		if (code != last)
			bits += 66 - __builtin_clzll(code | 1);
		last = code;
	}
	return bits;
}

static size_t guess_count(size_t column)
{
	return MIN((size_t)GUESS_COUNT, GUESS_NEIGHBOUR + column);
}

static enum guess best_guess(const int64_t *values, size_t rows, size_t column)
{
	enum guess best = GUESS_ZERO;
	uint64_t lowest = UINT64_MAX;

	if (rows > 1 && memcmp(values, values + 1, (rows - 1) * sizeof(*values)) == 0)
		return GUESS_CONSTANT;
	for (enum guess guess = GUESS_ZERO; guess < guess_count(column); guess++) {
		uint64_t cost = cost_of(guess, values, rows, lowest);

		if (cost < lowest) {
			lowest = cost;
			best = guess;
		}
	}
	return best;
}

void column_encode(GByteArray *out, const int64_t *cells, size_t rows, size_t column)
{
	const int64_t *values = cells + column * rows;
	struct guesser guesser = guesser_for(best_guess(values, rows, column), values, rows);
	size_t stored = guesser.guess == GUESS_CONSTANT ? 1 : rows, start = out->len;
	uint8_t *at;

	g_byte_array_set_size(out, start + (stored + 1) * VARINT_MAX_BYTES);
	at = varint_store(out->data + start, guesser.guess);
	for (size_t row = 0; row < stored; row++)
		at = varint_store(at, code_of(&guesser, row, values[row]));
	g_byte_array_set_size(out, at - out->data);
}

void column_decode(struct cursor *in, int64_t *cells, size_t rows, size_t column)
{
	int64_t *values = cells + column * rows;
	struct guesser guesser = guesser_for(take_count(in, guess_count(column) - 1), values, rows);
	const size_t stored = guesser.guess == GUESS_CONSTANT ? 1 : rows;
	struct cursor local = *in; /* which the compiler can keep in registers */

	for (size_t row = 0; row < stored; row++) {
		const uint64_t code = take_varint(&local);

		if (!code) {
			values[row] = RECORD_NULL;
			continue;
		}
		values[row] = (int64_t)(next_guess(&guesser, row) + unzigzag(code - 1));
		learn(&guesser, values[row]);
	}
	for (size_t row = stored; row < rows; row++)
		values[row] = values[0];
	*in = local;
}
