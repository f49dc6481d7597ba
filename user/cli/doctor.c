/* unspool doctor */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/command.h"
#include "output/terminal.h"
#include "record/backends/access.h"
#include "record/keeper/features.h"
#include "record/keeper/grant.h"
#include "record/keeper/kernel_types.h"
#include "record/keeper/privileges.h"

#define TEXT_COLUMN 32

/* `otherwise` says what is missing and how to get it. */
static void show(const struct terminal *terminal, const char *what, bool works, const char *how,
		 const char *otherwise)
{
	printf("  %-24s ", what);
	terminal_write(terminal, works ? TONE_PLAIN : TONE_WARNING, works ? "yes  " : "no   ");
	terminal_write_wrapped(terminal, works ? TONE_FAINT : TONE_PLAIN, TEXT_COLUMN,
			       works ? how : otherwise);
}

static bool has_counters(void)
{
	return g_file_test("/sys/bus/event_source/devices/cpu", G_FILE_TEST_EXISTS) ||
	       g_file_test("/sys/bus/event_source/devices/cpu_core", G_FILE_TEST_EXISTS) ||
	       g_file_test("/sys/bus/event_source/devices/armv8_pmuv3_0", G_FILE_TEST_EXISTS);
}

static void show_fallbacks(const struct terminal *terminal)
{
	uint32_t unwanted = 0;
	g_autofree char *names = NULL;
	g_autofree char *text = NULL;

	features_parse(getenv(WITHOUT_VARIABLE), &unwanted, &(struct error){ 0 });
	raise_locked_memory_limit();
	names = features_names(kernel_missing_features(unwanted));
	text = g_strdup_printf("fallbacks stand in for %s; docs/kernels.md has their limits",
			       names);
	show(terminal, "Newer BPF features", !*names, "no fallback is needed", text);
}

static void show_kernel(const struct terminal *terminal, enum access_level level)
{
	enum resume_hook hook = kernel_resume_hook();
	bool has_basics = kernel_has_bpf_basics();
	struct utsname machine;

	uname(&machine);
	printf("Linux %s on %s\n", machine.release, machine.machine);
	show(terminal, "BPF features", has_basics, "at least those of Linux 5.10",
	     "no BPF mode; boot Linux 5.10 or later");
	if (!has_basics)
		return;
	show(terminal, "BTF", kernel_has_own_types(), "the kernel describes its own types",
	     "the BPF mode takes `collect --btf FILE`, which `pahole --btf_encode_detached FILE` "
	     "makes from the kernel's debug information");
	if (level == ACCESS_BPF)
		show_fallbacks(terminal);
	show(terminal, "Cheap stacks of waits", hook != RESUME_UNSEEN,
	     hook == RESUME_AT_TRACEPOINT ? "at the tracepoint sched_exit_tp" : "at a kprobe",
	     "a stack is taken at every switch, and IO waits name no file; boot a kernel built with "
	     "CONFIG_KPROBES=y");
	show(terminal, "Uprobes", kernel_has_uprobes(),
	     "for --probe, KUPL, libgomp, and marks on attach",
	     "no --probe, KUPL, libgomp regions or marks on attach; boot a kernel built with "
	     "CONFIG_UPROBE_EVENTS=y");
	show(terminal, "Hardware counters", has_counters(), "for -e cycles and the like",
	     "-e takes only software events; in a virtual machine, turn on its PMU");
}

static void show_user(const struct terminal *terminal, enum access_level level,
		      const char *why_not_bpf)
{
	const int paranoia = kernel_setting("perf_event_paranoid", -1);
	g_autofree char *paranoid =
		paranoia > 2
			? g_strdup_printf("kernel.perf_event_paranoid is %d", paranoia)
			: g_strdup(
				  "a seccomp filter or security policy denies them; allow perf_event_open");
	bool is_privileged = level == ACCESS_BPF;

	printf("\nUser %s\n", g_get_user_name());
	show(terminal, "Loads BPF programs", level >= ACCESS_GRANT,
	     is_privileged ? "has CAP_BPF and CAP_PERFMON, or CAP_SYS_ADMIN"
			   : "by the grant in " GRANTED_KEEPER,
	     why_not_bpf);
	show(terminal, "Opens perf events", level >= ACCESS_PERF, "for CPU samples", paranoid);
	show(terminal, "Other users' processes",
	     has_capability(CAP_SYS_PTRACE) && has_capability(CAP_DAC_READ_SEARCH),
	     "with their symbols", "their stacks take CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH");
	show(terminal, "Kernel function names",
	     is_privileged && has_capability(CAP_SYSLOG) && kernel_setting("kptr_restrict", 0) < 2,
	     "from /proc/kallsyms", "these take BPF, CAP_SYSLOG, and kernel.kptr_restrict below 2");
}

static void show_next_steps(enum access_level level)
{
	const bool runs_bpf = kernel_has_bpf_basics();
	const bool has_btf = kernel_has_own_types();
	const bool is_root = geteuid() == 0;
	const bool lacks_capabilities = !has_tracing_capabilities();
	struct error refusal;

	puts("\nThe next step up is any one of these:");
	if (level == ACCESS_PROC && kernel_setting("perf_event_paranoid", 2) > 2)
		printf("  CPU samples, for everyone   %ssysctl kernel.perf_event_paranoid=2\n",
		       is_root ? "" : "sudo ");
	if (!runs_bpf) {
		puts("  everything                  boot Linux 5.10 or later");
		return;
	}
	if (!is_root && has_btf && level != ACCESS_GRANT)
		printf("  your processes, in full     sudo unspool grant \"$(id -gn %s)\"\n",
		       g_get_user_name());
	if (!is_root || !has_btf)
		printf("  everything                  %sunspool collect %s...\n",
		       is_root ? "" : "sudo ", has_btf ? "" : "--btf FILE ");
	if (lacks_capabilities)
		puts("  in Docker                   docker run --cap-add BPF --cap-add PERFMON \\\n"
		     "                                --cap-add SYS_ADMIN --cap-add SYS_PTRACE \\\n"
		     "                                --cap-add SYS_RESOURCE ...\n"
		     "  in Kubernetes               securityContext: {capabilities: {add:\n"
		     "                                [BPF, PERFMON, SYS_ADMIN, SYS_PTRACE, SYS_RESOURCE]}}");
	else if (check_may_load_bpf(&refusal))
		printf("  everything                  %s\n", strstr(refusal.message, "; ") + 2);
}

static int run(const struct command *self, char **args)
{
	static const char *const summaries[] = {
		[ACCESS_PROC] =
			"Only marks, host counters and each thread's times from /proc can be recorded.",
		[ACCESS_PERF] =
			"The reduced mode applies: CPU samples, threads' times and marks, of your own processes.",
		[ACCESS_GRANT] =
			"The administrator's grant applies: everything, on processes that you could debug.",
		[ACCESS_BPF] = "Everything can be recorded, with BPF.",
	};
	struct terminal terminal = terminal_of(stdout);
	struct error why_not_bpf = { 0 };
	enum access_level level;
	int status;

	if (!command_parse(self, args, NULL, &status))
		return status;
	if (*args)
		return command_misused(self, "doctor takes no '%s'", *args);
	level = access_best(&why_not_bpf);
	terminal_write_wrapped(&terminal, TONE_STRONG, 0, summaries[level]);
	putchar('\n');
	show_kernel(&terminal, level);
	show_user(&terminal, level, why_not_bpf.message);
	if (level != ACCESS_BPF)
		show_next_steps(level);
	return EXIT_DONE;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what this kernel and user can record, and how to get the rest",
	.usage = "",
	.groups = (const struct option_group[]){ { 0 } },
	.run = run,
};