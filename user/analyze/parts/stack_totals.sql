-- Time by state and stack, over all threads and the whole run.
CREATE TEMP TABLE stack_total AS
SELECT state, stack_id, sum(total_ns) AS total_ns, max(estimated) AS estimated
FROM stack_time GROUP BY state, stack_id;
