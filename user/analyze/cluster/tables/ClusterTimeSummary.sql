-- Microseconds. Of a collective, the quickest rank's time counts as transmitting, and the rest as
-- waiting. One rank alone cannot tell them apart.
WITH split AS (
	SELECT rank, step, sum(duration_ns - least_ns) AS wait_ns, sum(least_ns) AS transmit_ns FROM (
		SELECT *, min(duration_ns) OVER (PARTITION BY group_name, name, step) AS least_ns
		FROM rank_collective WHERE (SELECT min(rank) < max(rank) FROM rank_collective)
	) GROUP BY rank, step
)
SELECT s.rank, coalesce(s.step, -1) AS step, coalesce(host_ns, span_ns) / 1e3 AS stepTime,
	compute_ns / 1e3 AS computation, exposed_ns / 1e3 AS communicationNotOverlapComputation,
	overlapped_ns / 1e3 AS communicationOverlapComputation, communication_ns / 1e3 AS communication,
	(free_ns - exposed_copy_ns) / 1e3 AS free, coalesce(wait_ns, 0) / 1e3 AS communicationWaitStageTime,
	coalesce(transmit_ns, 0) / 1e3 AS communicationTransmitStageTime, copy_ns / 1e3 AS memory,
	exposed_copy_ns / 1e3 AS memoryNotOverlapComputationCommunication
FROM rank_device_step s LEFT JOIN split c ON c.rank = s.rank AND c.step IS s.step ORDER BY 1, 2;
