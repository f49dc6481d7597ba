#include "model/json_ids.h"

void json_ids_format(GString *json, const uint32_t *ids, size_t count)
{
	g_string_assign(json, "[");
	for (size_t i = 0; i < count; i++) {
		char digits[sizeof(",4294967295")];
		char *const end = digits + sizeof(digits), *start = end;
		uint32_t id = ids[i];

		do
			*--start = (char)('0' + id % 10);
		while (id /= 10);
		if (i)
			*--start = ',';
		g_string_append_len(json, start, end - start);
	}
	g_string_append_c(json, ']');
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
