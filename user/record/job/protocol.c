#include "record/job/protocol.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add_text(GChecksum *checksum, const char *text)
{
	text = text ? text : "";
	g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

struct job_address job_address_of(const struct collect_config *config, int64_t rank)
{
	static const char *const variables[] = { "SLURM_JOB_ID",    "SLURM_STEP_ID",
						 "PMIX_NAMESPACE",  "TORCHELASTIC_RUN_ID",
						 "MASTER_PORT",	    "SUDO_UID",
						 "ASCEND_WORK_PATH" };
	/* A member and the collector must agree on pids, shared memory, clocks and paths. */
	static const char *const links[] = { "/proc/self/exe", "/proc/self/cwd",
					     "/proc/self/ns/pid", "/proc/self/ns/ipc",
					     "/proc/self/ns/time" };
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	struct job_address address = { .name.sun_family = AF_UNIX };
	int length;

	add_text(checksum, config->options_text);
	add_text(checksum, config->app[0]);
	for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
		add_text(checksum, getenv(variables[i]));
	for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
		g_autofree char *target = g_file_read_link(links[i], NULL);

		add_text(checksum, target);
	}
	/* An abstract name, which leaves no file behind. */
	length = g_snprintf(address.name.sun_path + 1, sizeof(address.name.sun_path) - 1,
			    "unspool-%u-%s-%" PRId64, geteuid(), g_checksum_get_string(checksum),
			    rank);
	address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
	return address;
}

bool job_peer_is(int socket_fd, uid_t uid)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == uid;
}
