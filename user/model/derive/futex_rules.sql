-- What a futex wait is, by the frames above it. The first rule that matches a stack decides.
--
-- A rule with a function matches one of the innermost user frames. One with only a module matches
-- the code that called libc. The object starts at the futex word rounded down to `alignment`, less
-- `back`. With no `call`, the function's own name serves.
CREATE TEMP TABLE futex_rule (
	module TEXT,
	function TEXT,
	kind TEXT,
	lock_kind TEXT,
	call TEXT,
	alignment INTEGER,
	back INTEGER
);

INSERT INTO futex_rule VALUES
	-- OpenMP. LLVM's runtime sleeps on condition variables, so these precede pthread's.
	(NULL, 'GOMP_critical_*start', 'lock', 'mutex', NULL, 4, 0),
	(NULL, 'GOMP_atomic_start', 'lock', 'mutex', NULL, 4, 0),
	(NULL, 'gomp_mutex_lock*', 'lock', 'mutex', NULL, 4, 0),
	(NULL, 'omp_set_*lock*', 'lock', 'mutex', NULL, 4, 0),
	(NULL, '__kmpc_critical*', 'lock', 'mutex', NULL, 4, 0),
	('libgomp*', NULL, 'barrier', NULL, 'OpenMP barrier', 4, 0),
	('libomp*', NULL, 'barrier', NULL, 'OpenMP barrier', 8, 0),
	('libiomp*', NULL, 'barrier', NULL, 'OpenMP barrier', 8, 0),
	(NULL, 'gomp_*barrier_wait*', 'barrier', NULL, 'OpenMP barrier', 4, 0),

	-- Rust. Its barrier is built on its condition variable, which takes its mutex back.
	(NULL, 'std::sys::*Mutex*::lock*', 'lock', 'mutex', 'Mutex::lock', 4, 0),
	(NULL, '<std::sys::*Mutex>::lock*', 'lock', 'mutex', 'Mutex::lock', 4, 0),
	(NULL, '*std::sys::*RwLock*::read_contended*', 'lock', 'rwlock', 'RwLock::read', 4, 0),
	(NULL, '*std::sys::*RwLock*::write_contended*', 'lock', 'rwlock', 'RwLock::write', 4, 4),
	(NULL, '*std::sync::barrier::Barrier*::wait*', 'barrier', NULL, 'Barrier::wait', 4, 0),
	(NULL, '*std::sys::*Condvar*::wait*', 'cond', NULL, 'Condvar::wait', 4, 0),

	-- pthread, and so C++'s mutexes, condition variables and threads.
	(NULL, '*pthread_mutex_timedlock*', 'lock', 'mutex', 'pthread_mutex_timedlock', 4, 0),
	(NULL, '*pthread_mutex_clocklock', 'lock', 'mutex', 'pthread_mutex_clocklock', 4, 0),
	(NULL, '*pthread_mutex_clocklock*', 'lock', 'mutex', 'pthread_mutex_timedlock', 4, 0),
	(NULL, '*pthread_mutex_lock*', 'lock', 'mutex', 'pthread_mutex_lock', 4, 0),
	(NULL, '*pthread_rwlock_timedrdlock*', 'lock', 'rwlock', 'pthread_rwlock_timedrdlock', 8, 8),
	(NULL, '*pthread_rwlock_timedwrlock*', 'lock', 'rwlock', 'pthread_rwlock_timedwrlock', 8, 8),
	(NULL, '*pthread_rwlock_clockrdlock*', 'lock', 'rwlock', 'pthread_rwlock_clockrdlock', 8, 8),
	(NULL, '*pthread_rwlock_clockwrlock*', 'lock', 'rwlock', 'pthread_rwlock_clockwrlock', 8, 8),
	(NULL, '*pthread_rwlock_rdlock*', 'lock', 'rwlock', 'pthread_rwlock_rdlock', 8, 8),
	(NULL, '*pthread_rwlock_wrlock*', 'lock', 'rwlock', 'pthread_rwlock_wrlock', 8, 8),
	(NULL, '*pthread_cond_timedwait*', 'cond', NULL, 'pthread_cond_timedwait', 8, 0),
	(NULL, '*pthread_cond_clockwait*', 'cond', NULL, 'pthread_cond_clockwait', 8, 0),
	(NULL, '*pthread_cond_wait*', 'cond', NULL, 'pthread_cond_wait', 8, 0),
	(NULL, '*pthread_cond_signal*', 'futex', NULL, 'pthread_cond_signal', 4, 0),
	(NULL, '*pthread_cond_broadcast*', 'futex', NULL, 'pthread_cond_broadcast', 4, 0),
	(NULL, '*pthread_barrier_wait*', 'barrier', NULL, 'pthread_barrier_wait', 8, 0),
	(NULL, '*pthread_timedjoin_np*', 'join', NULL, 'pthread_timedjoin_np', 4, 0),
	(NULL, '*pthread_clockjoin_np*', 'join', NULL, 'pthread_clockjoin_np', 4, 0),
	(NULL, '*pthread_clockjoin_ex*', 'join', NULL, 'pthread_join', 4, 0),
	(NULL, '*pthread_join*', 'join', NULL, 'pthread_join', 4, 0),
	(NULL, '*pthread_once*', 'futex', NULL, 'pthread_once', 4, 0),
	(NULL, '__lll_lock_wait_private', 'lock', 'mutex', NULL, 4, 0),

	-- Python builds these on semaphores. futex_kinds.sql finds which of the rest are locks.
	(NULL, 'Condition.wait', 'cond', NULL, NULL, 4, 0),
	(NULL, 'Condition.__enter__', 'lock', 'mutex', 'Lock.acquire', 4, 0),
	(NULL, 'Thread._wait_for_tstate_lock', 'join', NULL, 'Thread.join', 4, 0),
	(NULL, 'PyThread_acquire_lock*', 'semaphore', 'python', 'Lock.acquire', 4, 0),

	(NULL, 'sem_timedwait*', 'semaphore', NULL, 'sem_timedwait', 4, 0),
	(NULL, '__*sem_timedwait*', 'semaphore', NULL, 'sem_timedwait', 4, 0),
	(NULL, 'sem_clockwait*', 'semaphore', NULL, 'sem_clockwait', 4, 0),
	(NULL, '__*sem_clockwait*', 'semaphore', NULL, 'sem_clockwait', 4, 0),
	(NULL, 'sem_wait*', 'semaphore', NULL, 'sem_wait', 4, 0),
	(NULL, '__*sem_wait*', 'semaphore', NULL, 'sem_wait', 4, 0),

	-- C++20, and Go.
	(NULL, '*std::*barrier*::*wait*', 'barrier', NULL, 'std::barrier::wait', 4, 0),
	(NULL, '*std::latch::*wait*', 'barrier', NULL, 'std::latch::wait', 4, 0),
	(NULL, '*std::*semaphore*acquire*', 'semaphore', NULL, 'std::counting_semaphore::acquire', 4, 0),
	(NULL, '*std::__atomic_futex_unsigned*', 'futex', NULL, 'std::future::wait', 4, 0),
	(NULL, 'runtime.lock2', 'lock', 'mutex', 'runtime.lock', 4, 0);
