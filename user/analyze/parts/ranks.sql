-- The rank of each thread. A launcher that was wrapped has none, and is left out. An input that
-- states no rank at all has -1, for `cluster` to replace.
CREATE TEMP TABLE rank_thread (thread_id INTEGER PRIMARY KEY, rank INTEGER);

INSERT INTO rank_thread
SELECT t.id, coalesce(p.rank, (SELECT value + 0 FROM session WHERE key = 'rank'), -1)
FROM thread t JOIN process p ON p.id = t.process_id
WHERE p.rank IS NOT NULL OR NOT EXISTS (SELECT 1 FROM process WHERE rank IS NOT NULL);
