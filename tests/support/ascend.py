"""The real Ascend job, and copies of it with what its run did not record."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from support import needs

GROUP = "90.91.105.46%enp189s0f0_60000_0_1736410538306028"
GROUPS = json.dumps({GROUP: {"group_name": "dp", "global_ranks": list(range(8))}})
PARALLELISM = json.dumps(
    {
        "tensor_model_parallel_size": 1,
        "pipeline_model_parallel_size": 4,
        "data_parallel_size": 2,
        "context_parallel_size": 1,
        "expert_model_parallel_size": 1,
    }
)
MSTX = """
CREATE TABLE MSTX_EVENTS (startNs, endNs, eventType, rangeId, category, message, globalTid,
    endGlobalTid, domainId, connectionId);
"""

# Its modules as mstx ranges, its groups, a slower clock, and a collective repeated with an outlier.
ANNOTATED = f"""
{MSTX}
INSERT INTO META_DATA VALUES ('parallel_group_info', '{GROUPS}'),
    ('distributed_args', '{PARALLELISM}');
INSERT INTO STRING_IDS VALUES (900000, 'Module');
INSERT INTO MSTX_EVENTS
SELECT startNs + 0, endNs + 0, 2, 0, 0, name, globalTid, globalTid, 900000, NULL
FROM PYTORCH_API JOIN STRING_IDS ON id = name WHERE value GLOB 'nn.Module: *';
INSERT INTO AICORE_FREQ
SELECT deviceId, 1736410576500000000, iif(rankId, 1650, 800) FROM RANK_DEVICE_MAP;
"""
OUTLIER = """
CREATE TEMP TABLE turn AS
WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 20) SELECT i FROM n;
INSERT INTO STRING_IDS SELECT 910000 + i, 'hcom_allReduce__210_' || (10 + i) || '_1' FROM turn;
INSERT INTO COMMUNICATION_OP (opName, startNs, endNs, groupName, opId, dataType, count, opType)
SELECT 910000 + i, endNs + i * 10000, endNs + i * 10000 + iif(i = 7, 9000, 1000 + i) + 5 * rankId,
    groupName, 100 + i, dataType, 256, opType
FROM turn, RANK_DEVICE_MAP, COMMUNICATION_OP WHERE opId = 4;
"""

# What the lowest level of detail leaves of a collective: a mark, and a task that spans it.
ONLY_MARKS = f"""
{MSTX}
INSERT INTO STRING_IDS
SELECT 920000 + opId, json_object('streamId', '99', 'count', count || '', 'dataType', 'fp32',
    'groupName', '{GROUP}', 'opName', 'HcclAllreduce') FROM COMMUNICATION_OP;
INSERT INTO MSTX_EVENTS
SELECT startNs - 9, startNs - 1, 2, opId, 0, 920000 + opId, tid, tid, NULL, 930000 + opId
FROM COMMUNICATION_OP, (SELECT min(globalTid) AS tid FROM PYTORCH_API);
INSERT INTO TASK (startNs, endNs, connectionId, globalTaskId, streamId)
SELECT startNs, endNs, 930000 + opId, 930000 + opId, 4 FROM COMMUNICATION_OP;
DROP TABLE COMMUNICATION_OP;
"""


def real_job(form: str) -> Path:
    return needs.shared_data("ascend-job") / form


def copy_job(form: str, target: Path) -> Path:
    """A copy that can be changed."""
    shutil.copytree(real_job(form), target, copy_function=shutil.copyfile)
    for directory in [target, *target.rglob("*/")]:
        directory.chmod(0o700)
    return target


def changed_job(target: Path, sql: str) -> Path:
    for database in copy_job("db", target).rglob("ascend_pytorch_profiler_*.db"):
        with closing(sqlite3.connect(database)) as db:
            db.executescript(sql)
    return target
