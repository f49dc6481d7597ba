/* What changed between two runs. measures/ says what is measured, and result.sql what is shown. */
#pragma once

#include <stdbool.h>

#include "model/model.h"

/* msprof-analyze's groups of comparisons. */
enum compare_group {
	COMPARE_PROFILING,
	COMPARE_OPERATOR,
	COMPARE_API,
	COMPARE_KERNEL,
	COMPARE_COMMUNICATION,
	COMPARE_MEMORY,
	COMPARE_GROUPS,
};

struct compare_settings {
	bool enabled[COMPARE_GROUPS]; /* none means all */
	bool by_shape, by_type, no_modules;
	bool only_significant;
	GPtrArray *renames;    /* names in pairs: the first counts as the second. May be NULL */
	double noise_pct;      /* how much the speed of the CPUs may differ */
	double fail_above_pct; /* negative for no gate */
};

/*
 * Fills TEMP tables of `current`, each in the order to show:
 *   overall, change   section, name, base_ns, new_ns, change_ns, change_pct, base_count, new_count,
 *                     noise_ns, significant, regression, verdict, tone
 *   memory_change     name, base_bytes, new_bytes, change_bytes, change_pct
 *   side              name, losses
 */
int compare_models(struct model *current, struct model *base,
		   const struct compare_settings *settings, struct error *err);
