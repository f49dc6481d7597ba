-- title: Late arrivals by call site
-- position: 1a
-- empty: no rank was seen to wait for another; record with --trace mpi, or mark the steps
-- `wait_ns` is summed over the ranks that waited. `doing` caused the most of it: `of_that_ns`.
SELECT rank AS late_rank, sum(total_ns) AS wait_ns, call, place, doing, max(total_ns) AS of_that_ns, evidence
FROM late_evidence, (SELECT rank, call, place, doing, sum(total_ns) AS total_ns FROM late_wait GROUP BY 1, 2, 3, 4)
GROUP BY rank, call, place ORDER BY wait_ns DESC, rank;
