/* The rules of all modules, each kept once under a number, and the ones that are well known. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "unwind/tables.h"

struct rules;

struct rules *rules_new(void);
void rules_free(struct rules *rules);

/* RULE_ID_COMPLEX once there is no room for more. */
uint16_t rules_intern(struct rules *rules, const struct unwind_rule *rule);
const struct unwind_rule *rules_get(const struct rules *rules, size_t id);
size_t rules_count(const struct rules *rules);

static inline struct unwind_value value_sum(uint8_t base, int32_t offset)
{
	return (struct unwind_value){ .how = VALUE_SUM, .base = base, .offset = offset };
}

static inline struct unwind_value value_load(uint8_t base, int32_t offset)
{
	return (struct unwind_value){ .how = VALUE_LOAD, .base = base, .offset = offset };
}

struct unwind_rule rule_end(void);
/* For a function that has saved nothing, and has pushed this many bytes since it was called. */
struct unwind_rule rule_frameless(int32_t pushed);
struct unwind_rule rule_frame_pointer(void);
/* For the code that a signal handler returns to, where the kernel has saved the registers. */
struct unwind_rule rule_signal_return(void);
