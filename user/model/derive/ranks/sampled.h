/* Finds who waited for whom from stacks alone: one rank is in the library while another is not. */
#pragma once

#include "model/derive/ranks/party.h"

void sampled_find_waits(struct party *party);
