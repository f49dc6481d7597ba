/* The values of --save-on. */
#pragma once

#include "base/options.h"

enum condition_kind {
	CONDITION_STALL,
	CONDITION_LOCK,
	CONDITION_QUEUE,
	CONDITION_RANGE,
	CONDITION_DEADLOCK,
	CONDITION_SIGNAL,
	CONDITION_KINDS
};

struct condition {
	enum condition_kind kind;
	const char *text; /* as typed */
	char *range;	  /* a glob; NULL for the other kinds */
	int64_t time_ns;  /* 0 for a kind that has none */
};

option_parser parse_condition; /* GArray * of struct condition */
