-- The ranks of the job that this input was chosen from, if it was.
CREATE TEMP TABLE job_rank (rank INTEGER, excess_ns INTEGER, reason TEXT, is_slow INTEGER, is_this INTEGER);
