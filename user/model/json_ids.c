#include "model/json_ids.h"

#include "base/json.h"

void json_ids_format(GString *text, const uint32_t *ids, size_t count)
{
	struct json json = { .text = g_string_truncate(text, 0) };

	json_array(&json, NULL);
	for (size_t i = 0; i < count; i++)
		json_int(&json, NULL, ids[i]);
	json_end(&json);
}

void json_ids_parse(GArray *ids, const char *json)
{
	g_array_set_size(ids, 0);
	while (*json) {
		uint32_t id = 0;

		if (!g_ascii_isdigit(*json)) {
			json++;
			continue;
		}
		while (g_ascii_isdigit(*json))
			id = id * 10 + (*json++ - '0');
		g_array_append_val(ids, id);
	}
}
