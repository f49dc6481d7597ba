#include <criterion/criterion.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/procfs.h"

Test(procfs, a_name_may_look_like_the_fields_after_it)
{
	struct task_stat stat;

	prctl(PR_SET_NAME, "a) Z 1 (b");
	cr_assert(procfs_stat(getpid(), gettid(), &stat));
	cr_assert_str_eq(stat.name, "a) Z 1 (b");
	cr_assert_eq(stat.state, 'R');
	cr_assert_eq(stat.ppid, getppid());
}

Test(procfs, a_label_counts_only_at_the_start_of_a_line)
{
	cr_assert_eq(procfs_value("SwapCached: 1 kB\nCached:\t 2 kB\n", "Cached:"), 2);
	cr_assert_eq(procfs_value("SwapCached: 1 kB\n", "Cached:"), -1);
}

Test(procfs, the_inner_id_is_the_last)
{
	cr_assert_eq(procfs_inner_id("Pid:\t900\nNSpid:\t900\t40\t3\nNSpgid:\t7\n", 900), 3);
	cr_assert_eq(procfs_inner_id("NSpid:\t900", 1), 900);
	cr_assert_eq(procfs_inner_id(NULL, 900), 900);
}
