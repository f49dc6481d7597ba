/* Users and capabilities. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/capability.h>
#include <sys/types.h>

#include "base/error.h"

#define CAPABILITY_BIT(capability) (UINT64_C(1) << (capability))

struct account {
	uid_t uid;
	gid_t gid;
	gid_t *groups; /* for g_free */
	int group_count;
};

/* Whoever called sudo. Returns false if this is not root by way of sudo. */
bool account_of_sudo_caller(struct account *account);

/* By name or number. */
int account_find(const char *name, struct account *account, struct error *err);

/* Becomes that user for good, with no capabilities unless it is root. */
int account_become(const struct account *account, struct error *err);

bool has_any_capability(void);
bool has_capability(cap_value_t capability);
bool has_tracing_capabilities(void);

/* What this user can do about a lack of capabilities. */
const char *privileges_remedy(void);

/* As far as this process may. Before Linux 5.11, BPF's maps use up what perf's buffers need too. */
void raise_locked_memory_limit(void);

/* Turns this thread's capabilities off, or on again. */
void suspend_capabilities(bool off);

/* Gives up for good all but these, which are made of CAPABILITY_BIT. */
int keep_capabilities(uint64_t wanted, struct error *err);

/* Gives up all capabilities, and the means of gaining any by exec. */
int drop_privileges(struct error *err);

/* Keeps the capabilities that a user gave to unspool from being inherited by the app. */
void withhold_tracing_capabilities(void);
