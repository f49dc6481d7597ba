#include "record/stacks/unwind/rules.h"

#include <glib.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

struct rules {
	struct unwind_rule *all; /* never moves, and is untouched beyond `count` */
	size_t count;
	GHashTable *known;
};

static guint hash_rule(const void *rule)
{
	uint64_t words[sizeof(struct unwind_rule) / 8], hash = 0;

	memcpy(words, rule, sizeof(words));
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		hash = (hash + words[i]) * 0x9e3779b97f4a7c15ULL;
	return hash >> 32;
}

static gboolean rules_equal(const void *left, const void *right)
{
	return !memcmp(left, right, sizeof(struct unwind_rule));
}

struct rules *rules_new(void)
{
	struct rules *rules = g_new0(struct rules, 1);
	const struct unwind_rule first[] = {
		[RULE_ID_NONE] = { .kind = RULE_NONE },
		[RULE_ID_COMPLEX] = { .kind = RULE_COMPLEX },
		[RULE_ID_POINTER] = rule_frame_pointer(),
		[RULE_ID_TRAMPOLINE] = { .kind = RULE_TRAMPOLINE,
					 .cfa = value_sum(UNWIND_SP, 16),
					 .pc = value_load(UNWIND_CFA, -8),
					 .fp = value_load(UNWIND_CFA, -16),
					 .aux = value_sum(UNWIND_AUX, 0) },
	};

	rules->all = g_new(struct unwind_rule, UNWIND_MAX_RULES);
	rules->known = g_hash_table_new(hash_rule, rules_equal);
	for (size_t i = 0; i < G_N_ELEMENTS(first); i++)
		rules_intern(rules, &first[i]);
	return rules;
}

void rules_free(struct rules *rules)
{
	g_hash_table_unref(rules->known);
	g_free(rules->all);
	g_free(rules);
}

uint16_t rules_intern(struct rules *rules, const struct unwind_rule *rule)
{
	const struct unwind_rule *known = g_hash_table_lookup(rules->known, rule);

	if (known)
		return (uint16_t)(known - rules->all);
	if (rules->count == UNWIND_MAX_RULES)
		return RULE_ID_COMPLEX;
	rules->all[rules->count] = *rule;
	g_hash_table_add(rules->known, &rules->all[rules->count]);
	return (uint16_t)rules->count++;
}

const struct unwind_rule *rules_get(const struct rules *rules, size_t id)
{
	return &rules->all[id];
}

size_t rules_count(const struct rules *rules)
{
	return rules->count;
}

struct unwind_rule rule_end(void)
{
	return (struct unwind_rule){ .kind = RULE_END };
}

struct unwind_rule rule_frameless(int32_t pushed)
{
	struct unwind_rule rule = { .kind = RULE_PLAIN, .fp = value_sum(UNWIND_FP, 0) };

	if (UNWIND_ARM64) {
		rule.cfa = value_sum(UNWIND_SP, pushed);
		rule.pc = value_sum(UNWIND_AUX, 0);
	} else {
		rule.cfa = value_sum(UNWIND_SP, pushed + 8);
		rule.pc = value_load(UNWIND_CFA, -8);
		rule.aux = value_sum(UNWIND_AUX, 0);
	}
	return rule;
}

struct unwind_rule rule_frame_pointer(void)
{
	return (struct unwind_rule){
		.kind = RULE_POINTER,
		.cfa = value_sum(UNWIND_FP, 16),
		.pc = value_load(UNWIND_CFA, -8),
		.fp = value_load(UNWIND_CFA, -16),
	};
}

#ifdef __aarch64__
#define SAVED(field) \
	value_load(UNWIND_SP, sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.field))
#define SAVED_REGISTERS \
	.cfa = SAVED(sp), .pc = SAVED(pc), .fp = SAVED(regs[29]), .aux = SAVED(regs[30])
#else
#define SAVED(name) value_load(UNWIND_SP, offsetof(ucontext_t, uc_mcontext.gregs[REG_##name]))
#define SAVED_REGISTERS .cfa = SAVED(RSP), .pc = SAVED(RIP), .fp = SAVED(RBP), .aux = SAVED(RBX)
#endif

struct unwind_rule rule_signal_return(void)
{
	return (struct unwind_rule){ .kind = RULE_SIGNAL,
				     .entered_by_return = true,
				     SAVED_REGISTERS };
}
