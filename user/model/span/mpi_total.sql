INSERT INTO temp.mpi_total
SELECT process_id, rank, peer, name, kept_from(start_ns), kept_until(end_ns), round(count * share),
	round(total_ns * share), round(bytes * share)
FROM (SELECT *, 1.0 * kept_ns(start_ns, end_ns + 1) / (end_ns + 1 - start_ns) AS share FROM main.mpi_total)
WHERE share > 0 AND process_id IN (SELECT id FROM kept_process);
