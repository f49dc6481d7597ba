/* What a program gets from the one that starts it. */
#include <dirent.h>
#include <signal.h>

#include "scenario.h"

static void print_lines(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "r");
	char line[256];

	MUST(file);
	while (fgets(line, sizeof(line), file)) {
		if (strncmp(line, prefix, strlen(prefix)) == 0)
			fputs(line, stdout);
	}
	fclose(file);
}

static void print_descriptors(void)
{
	DIR *directory = opendir("/proc/self/fd");
	const struct dirent *entry;

	MUST(directory);
	while ((entry = readdir(directory))) {
		if (entry->d_name[0] != '.' && number(entry->d_name) != dirfd(directory))
			printf("fd %s\n", entry->d_name);
	}
	closedir(directory);
}

static void describe(char **arguments)
{
	static const char *const fields[] = { "SigBlk",	 "SigIgn",	"Umask", "Uid",
					      "Gid",	 "Groups",	"Cap",	 "NoNewPrivs",
					      "Seccomp", "Cpus_allowed" };
	char directory[4096];

	print_descriptors();
	for (; *arguments; arguments++)
		printf("argument [%s]\n", *arguments);
	for (char **variable = environ; *variable; variable++)
		printf("environment %s\n", *variable);
	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++)
		print_lines("/proc/self/status", fields[i]);
	print_lines("/proc/self/limits", "");
	printf("directory %s\n", getcwd(directory, sizeof(directory)));
	printf("nice %d, policy %d\n", getpriority(PRIO_PROCESS, 0), sched_getscheduler(0));
}

static volatile sig_atomic_t caught;

static void count_signal(int signal_number)
{
	caught++;
}

/* Waits for a signal, and long enough after it to see a second one; then exits with 7. */
static void catch_signal(char **arguments)
{
	MUST(signal((int)number(arguments[0]), count_signal) != SIG_ERR);
	ready();
	while (!caught)
		sleep_ms(5);
	sleep_ms(200);
	truth("caught", caught);
	exit(7);
}

static void read_terminal(char **arguments)
{
	char line[64];

	truth("foreground", tcgetpgrp(STDIN_FILENO) == getpgrp());
	ready();
	MUST(fgets(line, sizeof(line), stdin));
	truth("typed", number(line));
}

static void leave_daemon(char **arguments)
{
	const pid_t child = fork();

	if (child == 0) {
		setsid();
		sleep_ns(300 * SECOND);
		_exit(0);
	}
	truth("daemon", child);
}

SCENARIOS(SCENARIO(describe), SCENARIO(catch_signal), SCENARIO(read_terminal),
	  SCENARIO(leave_daemon))
