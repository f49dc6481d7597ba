-- How a sentence says that a thread was in a state.
CREATE TEMP VIEW state_phrase (state, phrase) AS VALUES
	('running', 'running'), ('runnable', 'waiting for a CPU'), ('sleep', 'sleeping'),
	('io', 'waiting for IO'), ('poll', 'waiting for input'), ('page_fault', 'in page faults'),
	('stopped', 'stopped'), ('child', 'waiting for a child'), ('lock', 'waiting for a lock'),
	('cond', 'waiting on a condition variable'), ('barrier', 'waiting at a barrier'),
	('join', 'waiting for a thread to end'), ('semaphore', 'waiting on a semaphore'),
	('futex', 'waiting on a futex'), ('rank', 'waiting for a rank'), ('other', 'waiting in the kernel');
