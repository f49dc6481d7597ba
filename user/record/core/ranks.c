#include "record/core/ranks.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

struct block {
	const char *variables;
	size_t size;
};

/* Launchers nest, and an outer one's variables are inherited, so the innermost come first. */
static const struct {
	const char *rank, *world_size;
} launchers[] = {
	{ "RANK", "WORLD_SIZE" },
	{ "RANK_ID", "RANK_SIZE" },
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "PMI_RANK", "PMI_SIZE" },
	{ "PMIX_RANK", "SLURM_STEP_NUM_TASKS" },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
};

static const char *find_value(struct block block, const char *name)
{
	size_t name_length = strlen(name);

	for (size_t at = 0; at < block.size;) {
		const char *entry = block.variables + at;
		size_t length = strnlen(entry, block.size - at);

		if (at + length < block.size && length > name_length && entry[name_length] == '=' &&
		    strncmp(entry, name, name_length) == 0)
			return entry + name_length + 1;
		at += length + 1;
	}
	return NULL;
}

static int64_t find_number(struct block block, const char *name, int64_t fallback)
{
	const char *text = find_value(block, name);
	guint64 number;

	return text && g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &number, NULL)
		       ? (int64_t)number
		       : fallback;
}

/* sbatch gives its script a rank too, though no step has started. */
static bool is_batch_script(struct block block, const char *variable)
{
	return strcmp(variable, "SLURM_PROCID") == 0 && !find_value(block, "SLURM_STEP_ID") &&
	       g_strcmp0(find_value(block, "ENVIRONMENT"), "BATCH") == 0;
}

struct rank rank_from_block(const char *variables, size_t size)
{
	const struct block block = { variables, size };
	struct rank alone = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
		const struct rank rank = { launchers[i].rank,
					   find_number(block, launchers[i].rank, -1),
					   find_number(block, launchers[i].world_size, 0) };

		if (rank.number < 0 || is_batch_script(block, rank.variable))
			continue;
		/* Container images and shells often set RANK=0 WORLD_SIZE=1 for all that they run.
		 */
		if (rank.world_size > 1 || (rank.world_size == 0 && !alone.variable))
			return rank;
		if (!alone.variable)
			alone = rank;
	}
	return alone;
}

struct rank rank_of_this_process(void)
{
	g_autoptr(GString) block = g_string_new("");

	for (char **entry = environ; entry && *entry; entry++)
		g_string_append_len(block, *entry, (gssize)strlen(*entry) + 1);
	return rank_from_block(block->str, block->len);
}
