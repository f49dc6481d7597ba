#include "collect/ranks.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* Launchers nest, and an outer one's variables are inherited, so the innermost come first. */
static const char *const rank_variables[] = {
	"RANK", "RANK_ID", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID",
};

static int64_t parse_rank(const char *text)
{
	guint64 rank;

	return text && g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &rank, NULL)
		       ? (int64_t)rank
		       : -1;
}

static const char *find_value(const char *variables, size_t size, const char *name)
{
	size_t name_length = strlen(name);

	for (size_t at = 0; at < size;) {
		const char *entry = variables + at;
		size_t length = strnlen(entry, size - at);

		if (at + length < size && length > name_length && entry[name_length] == '=' &&
		    strncmp(entry, name, name_length) == 0)
			return entry + name_length + 1;
		at += length + 1;
	}
	return NULL;
}

int64_t rank_from_block(const char *variables, size_t size)
{
	int64_t rank = -1;

	for (size_t i = 0; i < G_N_ELEMENTS(rank_variables) && rank < 0; i++)
		rank = parse_rank(find_value(variables, size, rank_variables[i]));
	return rank;
}

int64_t rank_of_this_process(void)
{
	int64_t rank = -1;

	for (size_t i = 0; i < G_N_ELEMENTS(rank_variables) && rank < 0; i++)
		rank = parse_rank(getenv(rank_variables[i]));
	return rank;
}
