/* Takes text from an app, which may have forgotten to end it. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/inject/marks_writer.h"

/* No page is smaller. */
#define PAGE_BYTES 4096
#define NEVER_IN_UTF8 0xff

/*
 * The kernel copies the mask before it looks at the unknown operation, so this changes nothing.
 * Unlike the calls that are made for reading memory, it is one that sandboxes allow.
 */
static __attribute__((noinline)) bool is_readable(const void *page)
{
	int saved_errno = errno;
	bool faults = syscall(SYS_rt_sigprocmask, -1, page, NULL, _NSIG / 8) && errno == EFAULT;

	errno = saved_errno;
	return !faults;
}

/* The first page is taken on trust, as asking about it would cost more than all the rest. */
static size_t measure(const char *text, __u8 *flags)
{
	size_t limit = PAGE_BYTES - (uintptr_t)text % PAGE_BYTES;
	size_t length = strnlen(text, limit);

	if (length < limit)
		return length;
	if (is_readable(text + length)) {
		length += strnlen(text + length, MAX_MARK_TEXT + 1 - length);
		if (length <= MAX_MARK_TEXT)
			return length;
		length = MAX_MARK_TEXT;
	}
	*flags |= MARK_TEXT_IS_CUT;
	return length;
}

static uint64_t write_measured(const struct mark_call *call, const char *text)
{
	uint64_t id = write_call(call, text);

	if (call->op != MARK_CREATE_DOMAIN && call->op != MARK_DEFINE_TEXT)
		return id;
	return text ? text_handle(text, call->payload_bytes) : 0;
}

uint64_t write_text(struct mark_call call, const char *text)
{
	if (text)
		call.payload_bytes = (__u16)measure(text, &call.flags);
	else
		call.flags |= MARK_TEXT_IS_NULL;
	return write_measured(&call, text);
}

/* What is no character comes out as invalid UTF-8, which the collector counts. */
static size_t encode(uint32_t character, unsigned char *out)
{
	size_t length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

	if (character < 0x80 || character > 0x10ffff) {
		*out = character < 0x80 ? character : NEVER_IN_UTF8;
		return 1;
	}
	for (size_t i = length - 1; i > 0; i--, character >>= 6)
		out[i] = 0x80 | (character & 0x3f);
	out[0] = (unsigned char)(0xff00 >> length | character);
	return length;
}

__attribute__((noinline)) uint64_t write_wide_text(struct mark_call call, const wchar_t *text)
{
	unsigned char bytes[MAX_MARK_TEXT + 4];

	if (!text)
		return write_text(call, NULL);
	call.payload_bytes = 0;
	bytes[0] = 0; /* else gcc takes an empty text for a read of what was never written */
	while (*text) {
		size_t length =
			call.payload_bytes + encode((uint32_t)*text++, bytes + call.payload_bytes);

		if (length <= MAX_MARK_TEXT)
			call.payload_bytes = (__u16)length;
		if (length > MAX_MARK_TEXT ||
		    ((uintptr_t)text % PAGE_BYTES == 0 && !is_readable(text))) {
			call.flags |= MARK_TEXT_IS_CUT;
			break;
		}
	}
	return write_measured(&call, (const char *)bytes);
}
