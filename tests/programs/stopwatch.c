/* stopwatch COMMAND...: times a command from "go", then lingers so that its tracer can be read. */
#include <sys/resource.h>
#include <sys/wait.h>

#include "workload.h"

static int64_t to_ns(struct timeval time)
{
	return time.tv_sec * SECOND + time.tv_usec * US;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int gate[2], status;
	int64_t elapsed;
	pid_t child;
	char byte;

	MUST(argc > 1 && pipe(gate) == 0);
	child = fork();
	close(gate[child == 0]);
	if (child == 0) {
		MUST(read(gate[0], &byte, 1) == 1);
		MUST(execvp(argv[1], argv + 1) == 0);
	}
	truth("stopwatch_pid", getpid());
	truth("workload_pid", child);

	wait_for_go();
	elapsed = -now_ns();
	MUST(write(gate[1], "", 1) == 1);
	MUST(wait4(child, &status, 0, &usage) == child && status == 0);
	elapsed += now_ns();

	truth("cpu_ns", to_ns(usage.ru_utime) + to_ns(usage.ru_stime));
	truth("wall_ns", elapsed);
	wait_for_go();
	return 0;
}
