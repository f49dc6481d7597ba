#include "export/timeline/counter_names.h"

#include <glib.h>
#include <string.h>

static const struct {
	const char *suffix, *unit;
} units[] = { { "_pct", "%" }, { "_bytes_per_s", "B/s" }, { "_bytes", "B" }, { "", "" } };

struct counter_name counter_name_of(const char *name)
{
	struct counter_name result;
	size_t kind = 0;

	while (!g_str_has_suffix(name, units[kind].suffix))
		kind++;
	result.unit = units[kind].unit;
	g_snprintf(result.title, sizeof(result.title), "%.*s",
		   (int)(strlen(name) - strlen(units[kind].suffix)), name);
	g_strdelimit(result.title, "._", ' ');
	result.title[0] = g_ascii_toupper(result.title[0]);
	for (char *cpu = result.title; (cpu = strcasestr(cpu, "cpu")); cpu++)
		for (int i = 0; i < 3; i++)
			cpu[i] = g_ascii_toupper(cpu[i]);
	return result;
}
