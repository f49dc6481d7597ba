UPDATE process SET start_ns = t.start_ns, end_ns = t.end_ns
FROM (
	SELECT process_id, min(start_ns) AS start_ns, max(end_ns) AS end_ns FROM thread
	WHERE start_ns IS NOT NULL GROUP BY process_id
) t
WHERE t.process_id = process.id;

-- Launchers nest, as when srun starts one torchrun on each node. Only the inner one's ranks count.
UPDATE process SET rank = NULL, world_size = NULL WHERE rank_variable IN (
	SELECT parent.rank_variable FROM process child JOIN process parent ON parent.pid = child.ppid
	WHERE child.rank_variable != parent.rank_variable AND child.rank != parent.rank
);

-- MPI itself knows best.
UPDATE process SET rank = m.rank, world_size = m.world_size
FROM mpi_rank m WHERE m.process_id = process.id AND m.world_size > 1;
