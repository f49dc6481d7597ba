CREATE TEMP TABLE file_wait AS
SELECT syscall, object, stack_id, sum(iif(listed, wait_ns, wait_weight_ns)) AS total_ns
FROM file_wait_group GROUP BY 1, 2, 3;
