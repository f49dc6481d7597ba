#include "model/import/fine_time.h"

#include <glib.h>
#include <string.h>

/* Small enough that the sum or difference of two times cannot overflow. */
#define LIMIT_NS 4000000000000000000LL
#define EXPONENT_LIMIT 1000

struct decimal {
	bool negative;
	const char *digits, *digits_end; /* with the point, if there is one */
	long whole_digits;		 /* how many come before the point, after the exponent */
};

static const char *skip_digits(const char *at, const char *end)
{
	while (at < end && g_ascii_isdigit(*at))
		at++;
	return at;
}

static const char *read_sign(const char *at, const char *end, bool *negative)
{
	*negative = at < end && *at == '-';
	return at + (at < end && (*at == '-' || *at == '+'));
}

static bool read_exponent(const char *at, const char *end, long *exponent)
{
	bool negative;

	if (*at != 'e' && *at != 'E')
		return false;
	at = read_sign(at + 1, end, &negative);
	if (at == end || skip_digits(at, end) != end)
		return false;
	for (; at < end && *exponent < EXPONENT_LIMIT; at++)
		*exponent = *exponent * 10 + (*at - '0');
	if (negative)
		*exponent = -*exponent;
	return true;
}

static bool split_decimal(const char *at, const char *end, struct decimal *number)
{
	long exponent = 0;
	bool has_point;

	number->digits = read_sign(at, end, &number->negative);
	at = skip_digits(number->digits, end);
	number->whole_digits = at - number->digits;
	has_point = at < end && *at == '.';
	if (has_point)
		at = skip_digits(at + 1, end);
	number->digits_end = at;
	if (at - number->digits == has_point || (at < end && !read_exponent(at, end, &exponent)))
		return false;
	number->whole_digits += exponent;
	return true;
}

static int next_digit(struct decimal *number)
{
	if (number->digits < number->digits_end && *number->digits == '.')
		number->digits++;
	return number->digits < number->digits_end ? *number->digits++ - '0' : 0;
}

/* The number times 10 to the power `scale`. */
static bool parse_scaled(const char *text, size_t length, int scale, struct fine_time *time)
{
	struct decimal number;
	int32_t place = FINE_PER_NS / 10;
	int32_t fine = 0;
	int64_t ns = 0;
	long left;

	if (!split_decimal(text, text + length, &number))
		return false;
	for (left = number.whole_digits + scale; left > 0; left--) {
		if (ns >= LIMIT_NS / 10)
			return false;
		ns = ns * 10 + next_digit(&number);
	}
	for (; left < 0 && place; left++)
		place /= 10;
	for (; place && number.digits < number.digits_end; place /= 10)
		fine += place * next_digit(&number);

	time->ns = number.negative ? -ns - (fine > 0) : ns;
	time->fine = number.negative && fine ? FINE_PER_NS - fine : fine;
	return true;
}

bool fine_time_parse(const char *text, size_t length, struct fine_time *time)
{
	return parse_scaled(text, length, 3, time);
}

bool whole_number_parse(const char *text, int64_t *number)
{
	struct fine_time value;

	if (!parse_scaled(text, strlen(text), 0, &value))
		return false;
	*number = fine_time_round(value);
	return true;
}

int64_t fine_time_round(struct fine_time time)
{
	return time.ns + (time.fine >= FINE_PER_NS / 2);
}

int64_t fine_time_between(struct fine_time start, struct fine_time end)
{
	const bool borrow = end.fine < start.fine;

	return fine_time_round((struct fine_time){
		.ns = end.ns - start.ns - borrow,
		.fine = end.fine - start.fine + (borrow ? FINE_PER_NS : 0),
	});
}
