#include <errno.h>
#include <glib.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/out_of_memory.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/confine.h"
#include "cli/help.h"
#include "cli/manual.h"
#include "cli/msprof_offline.h"

/* A recording goes on without something larger, such as a module's unpacked debug information. */
#define LARGEST_VITAL_BYTES (1 << 20)

static bool is_one_of(const char *word, const char *const *words)
{
	return word && g_strv_contains(words, word);
}

static const char *nearest_command(const char *word)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const struct command *const *entry = all_commands; *entry; entry++)
		g_ptr_array_add(names, (void *)(*entry)->name);
	return text_nearest(word, (const char *const *)names->pdata, names->len);
}

static int unknown_command(const char *word)
{
	const char *nearest = nearest_command(word);

	if (nearest)
		log_error("unknown command '%s'; did you mean %s?", word, nearest);
	else
		log_error("unknown command '%s'; see 'unspool --help'", word);
	return EXIT_USAGE;
}

static int run_confined(const struct command *command, char **args)
{
	struct error err;

	out_of_memory_exits(EXIT_FAILED, SIZE_MAX);
	error_watch_file_size();
	if (confine_analysis(args, &err) < 0)
		return command_failed(command, &err);
	return command->run(command, args);
}

static int run_on_machine(const struct command *command, char **args)
{
	struct error err;

	out_of_memory_exits(command->takes_app ? EXIT_COLLECT_FAILED : EXIT_FAILED,
			    LARGEST_VITAL_BYTES);
	if (access("/proc/self", F_OK) == 0)
		return command->run(command, args);
	error_set(&err, "/proc is not mounted for this PID namespace; mount -t proc proc /proc");
	return command_failed(command, &err);
}

static int run_command(const char *name, char **args)
{
	const struct command *command = command_find(name);

	if (!command)
		return unknown_command(name);
	if (is_one_of(name, (const char *[]){ "collect", "doctor", "grant", NULL }))
		return run_on_machine(command, args);
	return run_confined(command, args);
}

static void print_overview(FILE *out)
{
	fputs("unspool: " HELP_TAGLINE "\n\n"
	      "Usage: unspool [options] <app> [args...]   the same as 'unspool collect'\n"
	      "       unspool <command> [options]\n"
	      "       unspool --help | -V\n\n"
	      "Commands:\n",
	      out);
	for (const struct command *const *command = all_commands; *command; command++)
		help_print_entry(out, (*command)->name, (*command)->summary);
	help_print_options(out, command_groups(&collect_command));
	fputs("\n'unspool <command> --help' gives a command's options and examples.\n", out);
}

static int run_help(const char *name)
{
	if (name)
		return run_command(name, (char *[]){ "--help", NULL });
	print_overview(stdout);
	return EXIT_DONE;
}

static int run_manual(const char *directory)
{
	struct error err;

	if (!directory) {
		log_error("--man needs a directory; write 'unspool help --man DIR'");
		return EXIT_USAGE;
	}
	if (manual_write(directory, &err) == 0)
		return EXIT_DONE;
	log_error("%s", err.message);
	return EXIT_FAILED;
}

static bool is_mistyped_command(const char *word)
{
	g_autofree char *program = g_find_program_in_path(word);

	return word[0] != '-' && !strchr(word, '/') && !program && nearest_command(word);
}

static int dispatch(bool as_analyze, char **args)
{
	if (is_one_of(args[0], (const char *[]){ "-V", "-v", "--version", NULL })) {
		puts("unspool " UNSPOOL_VERSION);
		return EXIT_DONE;
	}
	if (is_one_of(args[0], (const char *[]){ "-h", "-H", "--help", NULL }))
		return run_help(NULL);
	if (!args[0] && as_analyze)
		return run_help("cluster");
	if (!args[0]) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(args[0], "help"))
		return g_strcmp0(args[1], "--man") ? run_help(args[1]) : run_manual(args[2]);
	if (command_find(args[0]))
		return run_command(args[0], args + 1);
	if (as_analyze)
		return args[0][0] == '-' ? run_command("cluster", args) : unknown_command(args[0]);
	if (is_msprof_offline(args))
		return run_confined(&msprof_offline_command, args);
	return is_mistyped_command(args[0]) ? unknown_command(args[0])
					    : run_command("collect", args);
}

/*
 * GLib makes its C locale on first use, under a lock. In GLib 2.74 a thread that waits for the
 * lock may come away with errno set, and g_ascii_string_to_signed() then refuses a good number.
 */
static void prepare_number_parsing(void)
{
	g_ascii_string_to_signed("0", 10, 0, 0, NULL, NULL);
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 1)
		return EXIT_USAGE;
	prepare_number_parsing();
	/* SQLite's count of its memory takes one lock, in every allocation of every thread. */
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	status = dispatch(g_str_has_suffix(argv[0], "-analyze"), argv + 1);
	if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_DONE) {
		struct error err;

		error_set(&err, "cannot write to standard output: %s", g_strerror(errno));
		error_name_limit(&err, -EIO);
		log_error("%s", err.message);
		return EXIT_FAILED;
	}
	return status;
}
