-- title: Kernels by module
-- position: 9h
-- needs: modules
-- tables: ModuleStatistic
-- empty: it needs a trace with kernels, and with stacks or mstx ranges in the domain "Module"
-- Calls of a module are added up if they ran the same operators in the same order.
CREATE TEMP TABLE call AS
SELECT *, row_number() OVER in_order AS turn,
	group_concat(operator, '/') OVER (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
		AS sequence
FROM (
	SELECT parents, module, instance, operator, operator_ns, group_concat(name, ', ') AS kernels,
		sum(duration_ns) AS total_ns
	FROM (
		SELECT parents, module, instance, operator, operator_ns, duration_ns,
			iif(role = 'collective', coalesce(type, name), name) AS name
		FROM module_kernel LEFT JOIN ascend_task USING (link)
		ORDER BY instance, operator_ns, role DESC, start_ns
	) GROUP BY instance, operator_ns
) WINDOW in_order AS (PARTITION BY instance ORDER BY operator_ns);

-- Neighbours of one name that ran different operators get a number each.
WITH summed AS (
	SELECT parents, module, operator, kernels, sum(total_ns) AS total_ns, count(*) AS count,
		min(operator_ns) AS first_ns, min(min(operator_ns)) OVER (PARTITION BY sequence) AS sequence_ns
	FROM call GROUP BY parents, module, sequence, turn, kernels
), neighbours AS (
	SELECT *, row_number() OVER (ORDER BY first_ns)
		- row_number() OVER (PARTITION BY parents, module ORDER BY first_ns) AS run
	FROM summed
)
SELECT rank, parents, module || iif(min(sequence_ns) OVER same = max(sequence_ns) OVER same, '',
		'_' || (dense_rank() OVER (same ORDER BY sequence_ns) - 1)) AS module,
	operator, kernels, total_ns, count, first_ns
FROM trace_rank, neighbours WINDOW same AS (PARTITION BY parents, module, run);
