-- needs: run
-- The name under which users' rules know `run`.
CREATE TEMP VIEW extent AS
SELECT start_ns, end_ns, elapsed_ns, traced_ns, coalesce(running_ns, 0) AS running_ns, active_ns FROM run;
