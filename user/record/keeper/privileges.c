#include "record/keeper/privileges.h"

#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static bool parse_id(const char *text, unsigned int *id)
{
	guint64 value;

	if (!text || !g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, &value, NULL))
		return false;
	*id = (unsigned int)value;
	return true;
}

static void fill_groups(struct account *account, const struct passwd *entry)
{
	int count = 0;

	if (entry)
		getgrouplist(entry->pw_name, account->gid, NULL, &count);
	account->groups = g_new0(gid_t, count + 1);
	account->group_count = 0;
	if (entry && getgrouplist(entry->pw_name, account->gid, account->groups, &count) >= 0)
		account->group_count = count;
}

bool account_of_sudo_caller(struct account *account)
{
	uid_t uid;
	gid_t gid;

	if (getuid() != 0 || !parse_id(getenv("SUDO_UID"), &uid) ||
	    !parse_id(getenv("SUDO_GID"), &gid) || uid == 0)
		return false;
	account->uid = uid;
	account->gid = gid;
	fill_groups(account, getpwuid(uid));
	return true;
}

int account_find(const char *name, struct account *account, struct error *err)
{
	const struct passwd *entry = getpwnam(name);
	uid_t uid;

	if (!entry && parse_id(name, &uid))
		entry = getpwuid(uid);
	if (!entry)
		return fail(err, -ENOENT, "there is no user '%s'; give a name that `id` knows",
			    name);
	account->uid = entry->pw_uid;
	account->gid = entry->pw_gid;
	fill_groups(account, entry);
	return 0;
}

int account_become(const struct account *account, struct error *err)
{
	if (account->uid == getuid() && account->uid == geteuid())
		return 0;
	if (setgroups((size_t)account->group_count, account->groups) ||
	    setresgid(account->gid, account->gid, account->gid) ||
	    setresuid(account->uid, account->uid, account->uid))
		return fail(err, -errno, "cannot become user %u: %s; that takes root", account->uid,
			    strerror(errno));
	return account->uid ? keep_capabilities(0, err) : 0;
}

static bool has_flag(cap_t set, cap_value_t capability, cap_flag_t flag)
{
	cap_flag_value_t value = CAP_CLEAR;

	return cap_get_flag(set, capability, flag, &value) == 0 && value == CAP_SET;
}

bool has_capability(cap_value_t capability)
{
	cap_t set = cap_get_proc();
	bool has = has_flag(set, capability, CAP_EFFECTIVE);

	cap_free(set);
	return has;
}

bool has_tracing_capabilities(void)
{
	return has_capability(CAP_SYS_ADMIN) ||
	       (has_capability(CAP_BPF) && has_capability(CAP_PERFMON));
}

bool has_any_capability(void)
{
	cap_t held = cap_get_proc();
	cap_t none = cap_init();
	bool has = CAP_DIFFERS(cap_compare(held, none), CAP_EFFECTIVE);

	cap_free(held);
	cap_free(none);
	return has;
}

const char *privileges_remedy(void)
{
	return geteuid() ? "run with sudo, or see `unspool doctor`"
			 : "give this container or service those that `unspool doctor` lists";
}

void raise_locked_memory_limit(void)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	if (setrlimit(RLIMIT_MEMLOCK, &limit) == 0 || getrlimit(RLIMIT_MEMLOCK, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_MEMLOCK, &limit);
}

void suspend_capabilities(bool off)
{
	cap_t set = cap_get_proc();

	if (off)
		cap_clear_flag(set, CAP_EFFECTIVE);
	else
		cap_fill(set, CAP_EFFECTIVE, CAP_PERMITTED);
	cap_set_proc(set);
	cap_free(set);
}

int keep_capabilities(uint64_t wanted, struct error *err)
{
	cap_t held = cap_get_proc();
	cap_t kept = cap_init();
	int rc = 0;

	for (cap_value_t capability = 0; capability < 64; capability++) {
		if (!(wanted & CAPABILITY_BIT(capability)) ||
		    !has_flag(held, capability, CAP_PERMITTED))
			continue;
		cap_set_flag(kept, CAP_PERMITTED, 1, &capability, CAP_SET);
		cap_set_flag(kept, CAP_EFFECTIVE, 1, &capability, CAP_SET);
	}
	if (cap_set_proc(kept))
		rc = fail(err, -errno, "cannot give up capabilities: %s; check the security policy",
			  strerror(errno));
	cap_free(held);
	cap_free(kept);
	return rc;
}

void withhold_tracing_capabilities(void)
{
	static const cap_value_t tracing[] = { CAP_BPF, CAP_PERFMON };
	cap_t set = cap_get_proc();

	/* The ambient set follows this one. */
	cap_set_flag(set, CAP_INHERITABLE, G_N_ELEMENTS(tracing), tracing, CAP_CLEAR);
	cap_set_proc(set);
	cap_free(set);
}

int drop_privileges(struct error *err)
{
	/* Otherwise root would get them all back from any exec. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return fail(err, -errno, "cannot give up privileges: %s; check the security policy",
			    strerror(errno));
	return keep_capabilities(0, err);
}
