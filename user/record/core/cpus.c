#include "record/core/cpus.h"

#include <string.h>

#include "base/procfs.h"

#define MAX_CPUS ((size_t)CPU_MASK_WORDS * 64)

void read_online_cpus(uint64_t mask[CPU_MASK_WORDS])
{
	g_autofree char *list = procfs_read("/sys/devices/system/cpu/online");

	memset(mask, list ? 0 : 0xff, CPU_MASK_WORDS * sizeof(*mask));
	for (char *rest = list; rest && g_ascii_isdigit(*rest); rest += *rest == ',') {
		guint64 cpu = g_ascii_strtoull(rest, &rest, 10);
		guint64 last = *rest == '-' ? g_ascii_strtoull(rest + 1, &rest, 10) : cpu;

		for (; cpu <= last && cpu < MAX_CPUS; cpu++)
			mask[cpu / 64] |= UINT64_C(1) << (cpu % 64);
	}
}

char *cpu_list_text(const uint64_t mask[CPU_MASK_WORDS])
{
	GString *text = g_string_new(NULL);

	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		size_t first = cpu;

		if (!mask[cpu / 64])
			cpu += 63;
		if (!has_cpu(mask, cpu))
			continue;
		while (cpu + 1 < MAX_CPUS && has_cpu(mask, cpu + 1))
			cpu++;
		g_string_append_printf(text, "%s%zu", text->len ? "," : "", first);
		if (cpu > first)
			g_string_append_printf(text, "-%zu", cpu);
	}
	return g_string_free(text, text->len == 0);
}
