#include "record/stacks/symbols/kernel_symbols.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/stacks/symbols/ranges.h"

/* The list has no sizes. Beyond this, an address is in code that came after it was read. */
#define MAX_FUNCTION_BYTES (64 << 10)
#define MAX_HOOK_FRAMES 12

struct kernel_symbols {
	GArray *symbols;
	GStringChunk *names;
	uint64_t base;
};

static void add_line(struct kernel_symbols *symbols, char *line)
{
	const size_t digits = 2 * sizeof(uint64_t);
	struct elf_symbol symbol = { 0 };
	char *name = line + digits + 3;

	/* There are some 200,000 lines, for which strtoull takes too long. */
	if (strnlen(line, digits + 4) < digits + 4 || !strchr("tTwW", line[digits + 1]) ||
	    g_str_has_prefix(name, "__pfx_"))
		return;
	for (size_t i = 0; i < digits; i++)
		symbol.range.start =
			symbol.range.start << 4 | ((line[i] & 15) + (line[i] >> 6) * 9);
	name[strcspn(name, ".\t\n")] = '\0'; /* a dot starts a compiler's suffix */
	if (!strcmp(name, "_stext"))
		symbols->base = symbol.range.start;
	if (!*name || !symbol.range.start)
		return;
	symbol.name = g_string_chunk_insert(symbols->names, name);
	g_array_append_val(symbols->symbols, symbol);
}

static bool is_section_mark(const char *name)
{
	return g_str_has_suffix(name, "text_start") || g_str_has_suffix(name, "text") ||
	       g_str_has_suffix(name, "text_end");
}

static void set_ends(GArray *symbols)
{
	struct elf_symbol *all = (struct elf_symbol *)symbols->data;

	for (size_t i = 0; i < symbols->len; i++) {
		all[i].range.end = all[i].range.start + MAX_FUNCTION_BYTES;
		if (i && all[i - 1].range.start == all[i].range.start &&
		    is_section_mark(all[i].name))
			all[i].name = all[i - 1].name;
		else if (all[i].name[0] == '_' && g_str_has_suffix(all[i].name, "_etext"))
			all[i].range.end = all[i].range.start;
	}
}

struct kernel_symbols *kernel_symbols_read(int fd)
{
	struct kernel_symbols *symbols = g_new0(struct kernel_symbols, 1);
	FILE *list = fd < 0 ? NULL : fdopen(fd, "r");
	char line[1024];

	symbols->symbols = g_array_new(false, false, sizeof(struct elf_symbol));
	symbols->names = g_string_chunk_new(1 << 16);
	if (!list) {
		if (fd >= 0)
			close(fd);
		return symbols;
	}
	while (fgets_unlocked(line, sizeof(line), list))
		add_line(symbols, line);
	fclose(list);
	ranges_sort(symbols->symbols);
	set_ends(symbols->symbols);
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	g_array_unref(symbols->symbols);
	g_string_chunk_free(symbols->names);
	g_free(symbols);
}

const struct elf_symbol *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address)
{
	return ranges_find(symbols->symbols, address);
}

uint64_t kernel_symbols_base(const struct kernel_symbols *symbols)
{
	return symbols->base;
}

static bool is_hook(const struct elf_symbol *symbol)
{
	static const char *const prefixes[] = {
		"bpf_",	   "__bpf_",	     "__traceiter_",	"trace_call_bpf",
		"kprobe_", "perf_trace_run", "opt_pre_handler", "optimized_callback",
		"ftrace_", "__probestub_",
	};

	if (!symbol)
		return true; /* a BPF program, or a trampoline */
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(symbol->name, prefixes[i]))
			return true;
	return false;
}

size_t kernel_symbols_count_hook_frames(const struct kernel_symbols *symbols,
					const uint64_t *addresses, size_t count)
{
	size_t hooks = 0;

	while (hooks + 1 < count && hooks < MAX_HOOK_FRAMES &&
	       is_hook(kernel_symbols_find(symbols, addresses[hooks])))
		hooks++;
	return hooks;
}
