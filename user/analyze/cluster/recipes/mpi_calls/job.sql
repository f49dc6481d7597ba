-- title: MPI calls by rank
-- position: 4b
-- empty: no MPI call was traced; record with --trace mpi
SELECT rank, name, count, total_ns, min(total_ns, coalesce(late_ns, 0)) AS late_ns, bytes
FROM rank_mpi LEFT JOIN (
	SELECT rank, call AS name, sum(total_ns) AS late_ns FROM late_pair GROUP BY 1, 2
) USING (rank, name)
WHERE peer IS NULL ORDER BY rank, total_ns DESC;
