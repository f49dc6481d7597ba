-- The definitions are of the whole recording, and the events only of a part.
DELETE FROM thread WHERE id NOT IN (SELECT thread_id FROM thread_time)
	AND id NOT IN (SELECT thread_id FROM mark WHERE thread_id IS NOT NULL);

UPDATE thread SET exited = 0 WHERE id IN (
	SELECT thread_id FROM thread_time WHERE end_ns >= (SELECT value FROM session WHERE key = 'part_end_ns'))
	AND (SELECT value FROM session WHERE key = 'part_end_ns') < (SELECT value + 0 FROM session WHERE key = 'end_ns');
