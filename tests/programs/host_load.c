/* Uses known amounts of memory, CPU, disk and loopback traffic, partly in brief children. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "workload.h"

#define MIB (1L << 20)
#define DATAGRAM_BYTES 32768

static void write_to_disk(const char *bytes, long size)
{
	int fd = open("written", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	MUST(fd >= 0 && write(fd, bytes, size) == size && close(fd) == 0);
}

static void send_to_self(char *bytes, long size)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t length = sizeof(address);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	MUST(fd >= 0 && bind(fd, (struct sockaddr *)&address, length) == 0);
	MUST(getsockname(fd, (struct sockaddr *)&address, &length) == 0);
	MUST(connect(fd, (struct sockaddr *)&address, length) == 0);
	for (long sent = 0; sent < size; sent += DATAGRAM_BYTES)
		MUST(write(fd, bytes, DATAGRAM_BYTES) > 0 && read(fd, bytes, DATAGRAM_BYTES) > 0);
	close(fd);
}

static void spin_in_children(int count)
{
	for (int i = 0; i < count; i++) {
		if (fork() == 0) {
			spin_ms(5);
			_exit(0);
		}
		MUST(wait(NULL) > 0);
	}
}

static int64_t used_ns(const struct rusage *usage)
{
	return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * SECOND +
	       (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * US;
}

int main(void)
{
	struct rusage own, children;
	char *memory;

	sleep_ms(300);
	spin_in_children(40);
	spin_ms(200);
	memory = malloc(64 * MIB);
	MUST(memory);
	memset(memory, 1, 64 * MIB);
	write_to_disk(memory, 8 * MIB);
	send_to_self(memory, 4 * MIB);
	sleep_ms(500);

	MUST(getrusage(RUSAGE_SELF, &own) == 0 && getrusage(RUSAGE_CHILDREN, &children) == 0);
	truth("cpu_ns", used_ns(&own) + used_ns(&children));
	truth("written_bytes", own.ru_oublock * 512);
	free(memory);
	return 0;
}
