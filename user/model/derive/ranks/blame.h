/* Shares a wait for a rank among what that rank was doing, and on to those that it waited for. */
#pragma once

#include "model/derive/ranks/party.h"

struct blame {
	const struct member *culprit; /* at the chain's end */
	const struct doing *doing;    /* NULL if it was waiting for a CPU */
	const struct doing *through;  /* where the late rank itself waited; may be NULL */
	uint32_t links;		      /* 1 if the culprit is the late rank */
	double ns;
};

/* Replaces `blames` with those of the member's wait of that index. They add up to no more than it.
 */
void blame_wait(const struct party *party, const struct member *member, guint index,
		GArray *blames);
