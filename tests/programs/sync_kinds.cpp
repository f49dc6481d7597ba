/* A thread for each way of waiting, named after it. The main thread releases them all at once. */
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "workload.h"

pthread_mutex_t plain_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t timed_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_rwlock_t timed_rwlock = PTHREAD_RWLOCK_INITIALIZER;
struct {
	long entries;
	std::mutex guard;
} cache;
std::shared_timed_mutex shared_lock;

static pthread_mutex_t *heap_mutex;
static pthread_mutex_t guards[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_cond_t conditions[2] = { PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER };
static std::mutex cxx_guard;
static std::condition_variable cxx_condition;
static pthread_barrier_t barrier;
static sem_t semaphore;
static timespec limit;
static int word;
static std::vector<pthread_t> threads;

static void start(const char *name, void (*wait)())
{
	auto run = [](void *function) -> void * {
		reinterpret_cast<void (*)()>(function)();
		return nullptr;
	};

	threads.push_back(start_thread(run, reinterpret_cast<void *>(wait)));
	pthread_setname_np(threads.back(), name);
}

static bool released()
{
	return __atomic_load_n(&word, __ATOMIC_SEQ_CST);
}

NOINLINE static void take_heap_mutex()
{
	MUST(pthread_mutex_lock(heap_mutex) == 0);
}

static void start_lock_waiters()
{
	start("mutex", [] { MUST(pthread_mutex_lock(&plain_mutex) == 0); });
	start("timedlock", [] { MUST(pthread_mutex_timedlock(&timed_mutex, &limit) == 0); });
	start("heap", take_heap_mutex);
	start("rdlock", [] {
		MUST(!pthread_rwlock_rdlock(&table_lock) && !pthread_rwlock_unlock(&table_lock));
	});
	start("wrlock", [] {
		MUST(!pthread_rwlock_wrlock(&table_lock) && !pthread_rwlock_unlock(&table_lock));
	});
	start("timedrdlock", [] {
		MUST(!pthread_rwlock_timedrdlock(&timed_rwlock, &limit) &&
		     !pthread_rwlock_unlock(&timed_rwlock));
	});
	start("timedwrlock", [] {
		MUST(!pthread_rwlock_timedwrlock(&timed_rwlock, &limit) &&
		     !pthread_rwlock_unlock(&timed_rwlock));
	});
	start("std::mutex", [] { std::lock_guard<std::mutex> hold(cache.guard); });
	start("shared_mutex", [] { std::shared_lock<std::shared_timed_mutex> hold(shared_lock); });
}

static void start_other_waiters()
{
	start("cond", [] {
		pthread_mutex_lock(&guards[0]);
		while (!released())
			pthread_cond_wait(&conditions[0], &guards[0]);
	});
	start("timedwait", [] {
		pthread_mutex_lock(&guards[1]);
		while (!released())
			pthread_cond_timedwait(&conditions[1], &guards[1], &limit);
	});
	start("std::cond", [] {
		std::unique_lock<std::mutex> hold(cxx_guard);
		cxx_condition.wait(hold, released);
	});
	start("barrier", [] { MUST(pthread_barrier_wait(&barrier) <= 0); });
	start("sem", [] { MUST(sem_wait(&semaphore) == 0); });
	start("sem_timed", [] { MUST(sem_timedwait(&semaphore, &limit) == 0); });
	start("futex", [] {
		while (!released())
			syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, nullptr);
	});
	start("join", [] { join_thread(threads[0]); });
	start("timedjoin", [] { MUST(pthread_timedjoin_np(threads[1], nullptr, &limit) == 0); });
}

NOINLINE static void release_all()
{
	__atomic_store_n(&word, 1, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
	for (pthread_mutex_t *mutex : { &plain_mutex, &timed_mutex, heap_mutex })
		pthread_mutex_unlock(mutex);
	pthread_rwlock_unlock(&table_lock);
	pthread_rwlock_unlock(&timed_rwlock);
	cache.guard.unlock();
	shared_lock.unlock();
	for (int i = 0; i < 2; i++) {
		pthread_cond_signal(&conditions[i]);
		sem_post(&semaphore);
	}
	cxx_condition.notify_all();
	pthread_barrier_wait(&barrier);
}

int main()
{
	threads.reserve(32);
	limit.tv_sec = time(nullptr) + 1000;
	heap_mutex = new pthread_mutex_t(PTHREAD_MUTEX_INITIALIZER);
	pthread_barrier_init(&barrier, nullptr, 2);
	sem_init(&semaphore, 0, 0);
	for (pthread_mutex_t *mutex : { &plain_mutex, &timed_mutex, heap_mutex })
		pthread_mutex_lock(mutex);
	pthread_rwlock_wrlock(&table_lock);
	pthread_rwlock_wrlock(&timed_rwlock);
	cache.guard.lock();
	shared_lock.lock();
	truth("table_lock", reinterpret_cast<intptr_t>(&table_lock));
	start_lock_waiters();
	start_other_waiters();
	sleep_ms(300);
	ready();
	wait_for_go();
	release_all();
	for (size_t i = 2; i < threads.size(); i++)
		join_thread(threads[i]);
	return 0;
}
