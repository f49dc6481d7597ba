-- The model's thread_rank, by thread.
CREATE TEMP TABLE rank_thread (thread_id INTEGER PRIMARY KEY, rank INTEGER);

INSERT INTO rank_thread SELECT * FROM thread_rank;
