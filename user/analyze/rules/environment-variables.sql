-- title: Environment variables
-- group: schedule
-- advice: Change them where the job is launched, one at a time, and compare the runs. A profile
--   cannot show what each one costs.
-- param: min_cache = 10000  The least ACLNN_CACHE_LIMIT that is enough
CREATE TEMP TABLE setting AS
SELECT * FROM (
	SELECT key AS name, value, CASE
		WHEN key = 'ASCEND_LAUNCH_BLOCKING' AND value + 0 = 1
			THEN 'the host waits for every kernel; unset it'
		WHEN key = 'ASCEND_GLOBAL_LOG_LEVEL' AND value != '' AND value + 0 < 3
			THEN 'more than errors is logged; set it to 3'
		WHEN key = 'HCCL_ALGO' AND value != ''
			THEN 'HCCL cannot choose its algorithm by the size of the data; unset it'
		WHEN key IN ('HCCL_RDMA_TC', 'HCCL_RDMA_SL') AND value != ''
			THEN 'RDMA is slow unless the switches use the same priority; check that they do'
		WHEN key = 'ACLNN_CACHE_LIMIT' AND value + 0 < :min_cache
			THEN 'if the host is the bottleneck, 100000 keeps more operators prepared'
		WHEN key = 'HOST_CACHE_CAPACITY' AND value + 0 = 0
			THEN 'with dynamic shapes, 20 keeps the latest ones prepared'
		WHEN key = 'PYTORCH_NPU_ALLOC_CONF' AND value NOT GLOB '*expandable_segments:True*'
			THEN 'expandable_segments:True keeps the device''s memory from fragmenting'
		END AS remedy
	FROM (
		SELECT key, v.value FROM ascend_metadata m, json_each(m.value) v WHERE name = 'ENV_VARIABLES'
	)
) WHERE remedy IS NOT NULL;

SELECT 0 AS cost_ns, format('%s may slow the job: %s.', plural(count(*), 'environment variable'),
	group_concat(name, ', ')) AS summary
FROM setting HAVING count(*);

SELECT name || iif(value = '', ' is not set', '=' || value) || ': ' || remedy AS evidence
FROM setting ORDER BY value = '';
