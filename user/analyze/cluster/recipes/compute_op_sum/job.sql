-- title: Functions, kernels and operators over all ranks
-- position: 5
-- gathers: rank_kernel
-- tables: ComputeOpAllRankStats ComputeOpPerRankStatsByOpType ComputeOpPerRankStatsByOpName
-- param: exclude_op_name = 0  Leave ComputeOpPerRankStatsByOpName empty
-- flags: exclude_op_name
SELECT name AS function, kind, count(*) AS ranks, sum(total_ns) AS total_ns,
	CAST(avg(total_ns) AS INTEGER) AS mean_ns, min(total_ns) AS min_ns, max(total_ns) AS max_ns,
	min(rank) FILTER (WHERE total_ns = most_ns) AS slowest_rank
FROM (
	SELECT *, max(total_ns) OVER (PARTITION BY kind, name) AS most_ns FROM rank_function
	WHERE kind IN ('function', 'kernel', 'operator')
) GROUP BY kind, name ORDER BY total_ns DESC;
