-- title: Frequency of the AI cores
-- position: 9i
-- needs: device_tasks
-- tables: FreeFrequencyRanks AbnormalFrequencyRanks
-- empty: it needs an Ascend profile that recorded the frequency
-- param: rated_mhz = 1800  The frequency of a device at work
-- param: idle_mhz = 800  The frequency to which an idle device slows
-- It is recorded only when it changes, so a step does not narrow it.
SELECT rank, group_concat(value, ', ') AS frequencies, CASE
	WHEN min(value = :rated_mhz) THEN 'steady'
	WHEN min(value IN (:rated_mhz, :idle_mhz)) AND count(*) = 2 THEN 'slowed while idle'
	ELSE 'abnormal' END AS verdict
FROM trace_rank, (SELECT DISTINCT value FROM main.counter WHERE name GLOB 'AI Core Freq*' ORDER BY 1)
GROUP BY rank;
