/* Where a filter's --from and --to lie in a recording. */
#pragma once

#include "model/model.h"
#include "model/span_list.h"

/* The part of `whole` between them, which ends before it starts if there is none. */
struct span bounds_of(const struct model_filter *filter, struct span whole);

/* Whether that is plain without a recording. */
bool bounds_are_reversed(const struct model_filter *filter);

/* The failure for an empty span, which says what the recording covers. */
int bounds_refuse(const struct model_filter *filter, struct span whole, struct error *err);
