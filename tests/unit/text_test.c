#include <criterion/criterion.h>
#include <glib.h>

#include "base/text.h"

Test(text, control_characters_are_made_printable)
{
	g_autofree char *shown = text_printable("a\nb\x1b[0m");

	cr_assert_str_eq(shown, "a\\nb\\x1b[0m");
}

Test(text, valid_utf8_is_kept_and_half_a_character_is_not)
{
	g_autofree char *shown = text_printable("\xc3\xa9\xc3");

	cr_assert_str_eq(shown, "\xc3\xa9\\xc3");
}

Test(text, a_slip_gets_the_nearest_word)
{
	const char *const words[] = { "collect", "report", "export" };

	cr_assert_str_eq(text_nearest("reprot", words, G_N_ELEMENTS(words)), "report");
	cr_assert_null(text_nearest("zzzzzzzzz", words, G_N_ELEMENTS(words)));
}
