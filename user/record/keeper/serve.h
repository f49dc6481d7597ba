/* The keeper: the one process with privileges. It reads no file of a traced program. */
#pragma once

#include "record/keeper/plan.h"

/* Carries out the plan, says how that went, and answers requests until the socket closes. */
void keeper_serve(int socket_fd, const struct attach_plan *plan);
