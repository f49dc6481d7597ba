/* Lists of ids, as the model keeps them: JSON arrays such as [3,1,2]. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Each replaces the contents of its first argument. */
void json_ids_format(GString *text, const uint32_t *ids, size_t count);
void json_ids_parse(GArray *ids, const char *json);
