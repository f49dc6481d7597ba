-- needs: device_tasks
-- The steps of HCCL's tables, such as "step50", that narrowing has left.
CREATE TEMP TABLE hccl_step AS
SELECT step FROM (SELECT step FROM hccl_time UNION SELECT step FROM hccl_link)
WHERE NOT EXISTS (SELECT 1 FROM session WHERE key = 'apportioned')
	OR step IN (SELECT 'step' || number FROM host_step);
