#include "record/launch/ompt_offer.h"

#include <stdlib.h>

#include "record/inject/ompt_ring.h"

bool ompt_offer_is_wanted(const struct collect_config *config)
{
	const GPtrArray *paths = config->startup_files;

	if (config->openmp_impl != NOT_GIVEN)
		return true;
	for (guint i = 0; i < paths->len; i++) {
		g_autofree char *name = g_path_get_basename(paths->pdata[i]);

		if (g_str_has_prefix(name, "libomp") || g_str_has_prefix(name, "libiomp"))
			return true;
	}
	return false;
}

void ompt_offer_withdraw(void)
{
	/* If we did not set the ring's variable, the tool's is the user's own. */
	if (!getenv(OMPT_RING_VARIABLE))
		return;
	unsetenv(OMPT_RING_VARIABLE);
	unsetenv(OMPT_TOOL_VARIABLE);
}
