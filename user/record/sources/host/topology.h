/* What a report needs to judge where threads ran. All of it goes into the session's keys. */
#pragma once

#include "session/writer.h"

/* cpu_nodes, cpu_cores, memory_bytes and page_bytes. */
void topology_record(struct session_writer *writer);
