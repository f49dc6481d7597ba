/* Makes every kind of NVTX 3 call, from 8 threads and a forked child. It needs NVIDIA's headers. */
#include <sys/wait.h>

#include "workload.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

#define THREADS 8
#define ROUNDS 100

static nvtxDomainHandle_t domain;
static nvtxStringHandle_t registered;

static nvtxEventAttributes_t event(int type, nvtxMessageValue_t message, uint32_t category)
{
	return (nvtxEventAttributes_t){ .version = NVTX_VERSION,
					.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
					.category = category,
					.messageType = type,
					.message = message };
}

static void *mark_rounds(void *name)
{
	const nvtxEventAttributes_t known = event(
		NVTX_MESSAGE_TYPE_REGISTERED, (nvtxMessageValue_t){ .registered = registered }, 1);
	const nvtxEventAttributes_t plain =
		event(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){ .ascii = "plain" }, 2);

	nvtxNameOsThreadA((uint32_t)gettid(), name);
	for (int i = 0; i < ROUNDS; i++) {
		MUST(nvtxRangePushA("outer") == 0);
		MUST(nvtxDomainRangePushEx(domain, &known) == 0);
		MUST(nvtxRangePushW(L"inner \u00e9\u4e2d\U0001f600") == 1);
		MUST(nvtxDomainRangePop(domain) == 0);
		nvtxMarkA("mark");
		nvtxMarkEx(&plain);
		nvtxDomainMarkEx(domain, &plain);
		nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &plain));
		MUST(nvtxRangePop() == 1);
		MUST(nvtxRangePop() == 0);
	}
	return NULL;
}

static void *end_range(void *id)
{
	truth("ender", gettid());
	nvtxRangeEnd(*(nvtxRangeId_t *)id);
	return NULL;
}

int main(void)
{
	char names[THREADS][48];
	pthread_t threads[THREADS];
	nvtxRangeId_t id;
	int status;

	domain = nvtxDomainCreateW(L"library");
	registered = nvtxDomainRegisterStringA(domain, "registered");
	nvtxDomainNameCategoryA(domain, 1, "first category");
	id = nvtxRangeStartA("handed over");
	for (int i = 0; i < THREADS; i++) {
		snprintf(names[i], sizeof(names[i]), "a worker with a long name %d", i);
		threads[i] = start_thread(mark_rounds, names[i]);
	}
	for (int i = 0; i < THREADS; i++)
		join_thread(threads[i]);
	join_thread(start_thread(end_range, &id));
	if (fork() == 0) {
		truth("child", getpid());
		mark_rounds("the child");
		_exit(0);
	}
	MUST(wait(&status) > 0 && status == 0);
	MUST(nvtxRangePop() < 0);
	nvtxDomainDestroy(domain);
	return 0;
}
#endif
