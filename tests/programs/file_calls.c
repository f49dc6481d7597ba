/* Known calls on files, sockets and pipes, in the current directory. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "scenario.h"

#define PAGE 4096
#define BLOB (4 << 20)

static char buffer[BLOB] __attribute__((aligned(PAGE)));

static int create(const char *name)
{
	const int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0600);

	MUST(fd >= 0);
	return fd;
}

static void put(int fd, int times, ssize_t size)
{
	while (times--)
		MUST(write(fd, buffer, size) == size);
}

static int64_t inode_of(int fd)
{
	struct stat status;

	MUST(fstat(fd, &status) == 0);
	return status.st_ino;
}

/* One place reads both files: the small one often, and the large one rarely. */
static NOINLINE void two_files(char **arguments)
{
	const int flags = O_RDONLY | (strcmp(arguments[0], "direct") == 0 ? O_DIRECT : 0);
	const int fds[] = { open("index.db", flags), open("blob.db", flags) };
	const ssize_t sizes[] = { PAGE, BLOB };
	int64_t spent_ns[] = { 0, 0 };

	for (int i = 1; i <= 6000; i++) {
		volatile int which = i % 2000 == 0;
		const int64_t start = now_ns();

		MUST(pread(fds[which], buffer, sizes[which], 0) == sizes[which]);
		spent_ns[which] += now_ns() - start;
	}
	truth("index.db", spent_ns[0]);
	truth("blob.db", spent_ns[1]);
}

static NOINLINE void descriptors(char **arguments)
{
	const int fd = create("first");
	int other;

	put(fd, 3, 10);
	other = dup(fd);
	put(other, 2, 10);
	close(fd);
	MUST(create("second") == fd);
	put(fd, 7, 100);
	MUST(dup2(other, fd) == fd);
	put(fd, 1, 10);
	MUST(rename("first", "renamed") == 0);
	put(fd, 4, 1);

	other = create("gone");
	put(other, 1, 5);
	MUST(unlink("gone") == 0);
	put(other, 2, 50);
	close(other);
	/* It is likely to get the same inode. */
	other = create("successor");
	put(other, 1, 9);

	MUST(lseek(fd, 0, SEEK_SET) == 0 && sendfile(create("copy"), fd, NULL, 64) == 64);
	MUST(write(open("second", O_RDONLY), buffer, 1) < 0);
}

static void *read_once(void *fd)
{
	truth("reader", gettid());
	MUST(read(*(int *)fd, buffer, 100) == 11);
	return NULL;
}

/* The descriptor of a blocked read comes to mean another file. */
static NOINLINE void swapped(char **arguments)
{
	pthread_t reader;
	int ends[2];

	MUST(pipe(ends) == 0);
	truth("pipe", inode_of(ends[0]));
	reader = start_thread(read_once, &ends[0]);
	wait_for_go();
	MUST(dup2(create("usurper"), ends[0]) == ends[0]);
	put(ends[1], 1, 11);
	join_thread(reader);
}

static int port_of(int fd, struct sockaddr_in *address)
{
	socklen_t size = sizeof(*address);

	MUST(getsockname(fd, (struct sockaddr *)address, &size) == 0);
	return ntohs(address->sin_port);
}

static NOINLINE void sockets(char **arguments)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	const int listener = socket(AF_INET, SOCK_STREAM, 0);
	const int client = socket(AF_INET, SOCK_STREAM, 0);
	int server;

	MUST(bind(listener, (struct sockaddr *)&address, sizeof(address)) == 0);
	MUST(listen(listener, 1) == 0);
	truth("server", port_of(listener, &address));
	MUST(connect(client, (struct sockaddr *)&address, sizeof(address)) == 0);
	truth("client", port_of(client, &address));
	server = accept(listener, NULL, NULL);
	put(client, 5, 200);
	MUST(recv(server, buffer, 1000, MSG_WAITALL) == 1000);
	/* The client's last read ends on a connection that is wholly closed. */
	MUST(shutdown(client, SHUT_WR) == 0 && close(server) == 0);
	MUST(read(client, buffer, 1) == 0);
}

/* Writes once to each of COUNT files. */
static NOINLINE void many_files(char **arguments)
{
	char name[32];

	ready();
	wait_for_go();
	for (long i = 0; i < number(arguments[0]); i++) {
		int fd;

		snprintf(name, sizeof(name), "many-%ld", i);
		fd = memfd_create(name, 0);
		put(fd, 1, 0);
		close(fd);
	}
	puts("done");
	fflush(stdout);
}

/* For longer than the kernel keeps one sum. */
static NOINLINE void steady(char **arguments)
{
	const int fd = open("/dev/null", O_WRONLY);
	long calls = 0;

	for (const int64_t end = now_ns() + 2 * SECOND; now_ns() < end; calls += 100) {
		put(fd, 100, 3);
		sleep_ns(100 * US);
	}
	truth("calls", calls);
}

SCENARIOS(SCENARIO(two_files), SCENARIO(descriptors), SCENARIO(swapped), SCENARIO(sockets),
	  SCENARIO(many_files), SCENARIO(steady))
