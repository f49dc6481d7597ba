#include "cli/srun.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/own_program.h"

/* The options of srun that never take the next word as their value. */
#define SHORT_FLAGS "EHOQVXZhlsuv"
#define SHORT_WITH_OPTIONAL_VALUE "IKk"
static const char *const long_flags[] = {
	"bcast",
	"compress",
	"contiguous",
	"disable-status",
	"exact",
	"exclusive",
	"external-launcher",
	"help",
	"hold",
	"immediate",
	"interactive",
	"kill-on-bad-exit",
	"label",
	"nice",
	"no-allocate",
	"no-kill",
	"oom-kill-step",
	"overcommit",
	"overlap",
	"oversubscribe",
	"preserve-env",
	"propagate",
	"pty",
	"quiet",
	"quit-on-interrupt",
	"reboot",
	"resv-ports",
	"send-libs",
	"spread-job",
	"stepmgr",
	"test-only",
	"unbuffered",
	"usage",
	"use-min-nodes",
	"verbose",
	"version",
	"x11",
};

static bool wraps_srun(const struct collect_config *config)
{
	return config->mode == MODE_WRAP &&
	       (strcmp(config->app[0], "srun") == 0 || g_str_has_suffix(config->app[0], "/srun"));
}

static bool takes_next_word(const char *option)
{
	if (option[1] != '-') {
		const char *letter = option + 1 + strspn(option + 1, SHORT_FLAGS);

		return *letter && !letter[1] && !strchr(SHORT_WITH_OPTIONAL_VALUE, *letter);
	}
	/* A long option may be abbreviated, and "--" is the start of any. */
	for (size_t i = 0; i < G_N_ELEMENTS(long_flags); i++)
		if (g_str_has_prefix(long_flags[i], option + 2))
			return false;
	return !strchr(option, '=');
}

static bool ends_component(const char *word)
{
	return !word || strcmp(word, ":") == 0;
}

/* Copies options, and returns the first word that is none. */
static char *const *copy_options(char *const *word, GPtrArray *command)
{
	while (*word && (*word)[0] == '-') {
		const bool has_value = takes_next_word(*word) && word[1];

		g_ptr_array_add(command, *word++);
		if (has_value)
			g_ptr_array_add(command, *word++);
	}
	return word;
}

static bool is_program(const char *word)
{
	g_autofree char *path = word ? g_find_program_in_path(word) : NULL;

	return path != NULL;
}

/* A heterogeneous job has components between colons. One with no task runs the next one's. */
static bool insert_before_tasks(char *const *app, GPtrArray *inserted, GPtrArray *command)
{
	char *const *word = app;

	do {
		g_ptr_array_add(command, *word++);
		word = copy_options(word, command);
		if (*word && ends_component(*word))
			continue;
		if (!is_program(*word))
			return false;
		g_ptr_array_extend(command, inserted, NULL, NULL);
		while (!ends_component(*word))
			g_ptr_array_add(command, *word++);
	} while (*word);
	g_ptr_array_add(command, NULL);
	return !g_strv_contains((const char *const *)app, "--multi-prog");
}

int srun_hand_over(const struct collect_config *config, char *const *options, size_t option_count,
		   struct error *err)
{
	g_autofree char *link = own_program_command();
	g_autofree char *self = realpath(link, NULL);
	g_autoptr(GPtrArray) inserted = g_ptr_array_new();
	g_autoptr(GPtrArray) command = g_ptr_array_new();

	if (!wraps_srun(config))
		return 0;
	g_ptr_array_add(inserted, self ? self : "unspool");
	g_ptr_array_add(inserted, "collect");
	for (size_t i = 0; i < option_count; i++)
		g_ptr_array_add(inserted, options[i]);
	if (config->app_is_quoted || !insert_before_tasks(config->app, inserted, command))
		return fail(
			err, -EINVAL,
			"cannot tell which program srun is to start; put unspool before it, as in"
			" 'srun -n 4 unspool collect -o job ./app'");
	log_note("Slurm starts the tasks, so each gets a session of its own, from %s on its node",
		 (const char *)inserted->pdata[0]);
	execvp(config->app[0], (char **)command->pdata);
	return fail(err, -errno, "cannot run %s: %m; check the path", config->app[0]);
}
