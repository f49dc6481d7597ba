#include "record/keeper/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union one_descriptor {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

int message_send(int socket_fd, const void *message, size_t size, int fd)
{
	struct iovec body = { .iov_base = (void *)message, .iov_len = size };
	struct msghdr header = { .msg_iov = &body, .msg_iovlen = 1 };
	union one_descriptor control = { .bytes = { 0 } };

	if (fd >= 0) {
		header.msg_control = &control;
		header.msg_controllen = sizeof(control);
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket_fd, &header, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

ssize_t message_receive(int socket_fd, void *message, size_t size, int *fd)
{
	struct iovec body = { .iov_base = message, .iov_len = size };
	union one_descriptor control = { .bytes = { 0 } };
	struct msghdr header = { .msg_iov = &body,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = CMSG_LEN(sizeof(*fd)) };
	ssize_t received = TEMP_FAILURE_RETRY(recvmsg(socket_fd, &header, MSG_CMSG_CLOEXEC));

	*fd = -1;
	if (received < 0)
		return -errno;
	if (header.msg_controllen >= CMSG_LEN(sizeof(*fd)) &&
	    control.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	else if (header.msg_flags & MSG_CTRUNC)
		*fd = -EMFILE;
	return received;
}
