-- Numbers the locks. Rows that have an `id` already keep sharing it, and the others each get their own.
UPDATE lock AS l SET id = n.id FROM (
	SELECT process_id, address,
		dense_rank() OVER (ORDER BY id, iif(id IS NULL, process_id, 0), iif(id IS NULL, address, 0)) AS id
	FROM lock
) n WHERE n.process_id = l.process_id AND n.address = l.address;
