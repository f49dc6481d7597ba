-- The same under the headings of msprof-analyze's CSV file.
SELECT step AS Step, type AS Type, "index" AS "Index", computing AS Computing,
	communication_not_overlapped AS "Communication(Not Overlapped)", overlapped AS Overlapped,
	communication AS Communication, free AS Free, stage AS Stage, bubble AS Bubble,
	communication_not_overlapped_and_exclude_receive AS "Communication(Not Overlapped and Exclude Receive)",
	preparing AS Preparing
FROM ClusterStepTraceTime;
