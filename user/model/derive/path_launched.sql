-- What thread ?1 was polling for in a sleep from ?3 to ?2: the last to end then, of the threads and
-- processes that its own process started.
SELECT t.id, t.end_ns FROM thread t JOIN thread creator ON creator.id = t.creator_id
WHERE t.end_ns > ?3 AND t.end_ns <= ?2 AND t.exited
	AND creator.process_id = (SELECT process_id FROM thread WHERE id = ?1)
ORDER BY t.end_ns DESC LIMIT 1;
