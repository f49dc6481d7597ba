/* Finds what to change, by the rules in analyze/rules/ and the user's own. */
#pragma once

#include "analyze/rules.h"
#include "model/model.h"

/*
 * Fills these TEMP tables, after any narrowing. `rules` may be NULL for all that are built in, and
 * then a second call does nothing.
 *   advice(position, rule, title, cost_ns, summary, advice, share_pct, share_of)
 *       position 1 is the costliest
 *   advice_evidence(position, text, cost_ns, function, file, line, stack_id, place)
 */
int advisor_find(struct model *model, const GPtrArray *rules, struct error *err);
