/* unspool-keeper: the keeper as a program of its own, which `unspool grant` gives capabilities. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/keeper/grant.h"
#include "record/keeper/programs.h"
#include "record/keeper/protocol.h"
#include "record/keeper/serve.h"

static int receive_plan(struct attach_plan *plan, struct error *err)
{
	int unused;

	if (message_receive(KEEPER_FD, plan, sizeof(*plan), &unused) != sizeof(*plan) ||
	    plan->fingerprint != programs_fingerprint())
		return fail(err, -EPROTO,
			    "the grant is for another build of unspool; have the administrator run "
			    "`unspool grant` again");
	return grant_confine_plan(plan, err);
}

int main(void)
{
	static struct attach_plan plan;
	struct keeper_reply refusal = { 0 };
	socklen_t size = sizeof(int);
	int type = 0;

	/* Trust nothing that the caller has set up. */
	clearenv();
	closefrom(KEEPER_FD + 1);
	if (getsockopt(KEEPER_FD, SOL_SOCKET, SO_TYPE, &type, &size) || type != SOCK_SEQPACKET) {
		(void)fputs("unspool-keeper is started by unspool; run `unspool collect`\n",
			    stderr);
		return 2;
	}
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(KEEPER_FD, fd);
	if (chdir("/"))
		return 1;

	refusal.result = receive_plan(&plan, &refusal.error);
	if (refusal.result) {
		message_send(KEEPER_FD, &refusal, sizeof(refusal), -1);
		return 1;
	}
	keeper_serve(KEEPER_FD, &plan);
	return 0;
}
