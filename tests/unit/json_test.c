#include <criterion/criterion.h>
#include <math.h>

#include "base/json.h"

Test(json, a_string_stays_one_in_a_script)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct json json = { .text = text };

	json_array(&json, NULL);
	json_string(&json, NULL, "</script>&\"\\\n\x1b\x7f\u2028");
	json_string(&json, NULL, "é\xc3");
	json_string(&json, NULL, NULL);
	json_end(&json);
	cr_assert_str_eq(text->str,
			 "[\"\\u003c/script\\u003e\\u0026\\\"\\\\\\n\\u001b\\u007f\\u2028\","
			 "\"é\ufffd\",null]");
}

Test(json, numbers_cover_their_range)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct json json = { .text = text };

	json_int(&json, NULL, INT64_MIN);
	json_int(&json, NULL, 0);
	json_thousandths(&json, NULL, INT64_MIN);
	json_thousandths(&json, NULL, -7);
	json_thousandths(&json, NULL, 2000);
	json_double(&json, NULL, 0.25);
	json_double(&json, NULL, INFINITY);
	cr_assert_str_eq(text->str, "-9223372036854775808,0,-9223372036854775.808,-0.007,2,0.25,0");
}

Test(json, readable_text_is_indented_by_its_depth)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct json json = { .text = text, .readable = true };

	json_object(&json, NULL);
	json_bool(&json, "a", true);
	json_array(&json, "b");
	json_break_line(&json);
	json_int(&json, NULL, 1);
	json_break_line(&json);
	json_array(&json, NULL);
	json_end(&json);
	json_end(&json);
	json_end(&json);
	cr_assert_str_eq(text->str, "{\"a\": true, \"b\": [\n    1,\n    []\n  ]}");
}
