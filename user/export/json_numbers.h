/* Numbers for JSON that is written by the gigabyte, where printf would take most of the time. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Appends `before`, then the number. */
static inline void json_append_int(GString *out, const char *before, int64_t number)
{
	char digits[sizeof("-9223372036854775808")];
	char *first = digits + sizeof(digits);
	uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

	do
		*--first = (char)('0' + rest % 10);
	while (rest /= 10);
	if (number < 0)
		*--first = '-';
	g_string_append(out, before);
	g_string_append_len(out, first, digits + sizeof(digits) - first);
}

/* Likewise; JSON has no word for what is not finite, so that becomes 0. */
static inline void json_append_double(GString *out, const char *before, double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	g_string_append(out, before);
	g_string_append(out, g_ascii_formatd(text, sizeof(text), "%.12g",
					     __builtin_isfinite(number) ? number : 0));
}
