// A thread's states, in as few groups as colours can tell apart. `id` names a colour of the style.

export const GROUPS = [
  { id: "running", title: "Running", states: ["running"] },
  { id: "runnable", title: "Ready, with no CPU", states: ["runnable"] },
  { id: "lock", title: "Blocked on a lock", states: ["lock"] },
  { id: "io", title: "I/O and page faults", states: ["io", "page_fault"] },
  {
    id: "sync",
    title: "Waiting for others",
    states: ["cond", "barrier", "join", "semaphore", "futex", "child", "rank"],
  },
  { id: "poll", title: "Polling for events", states: ["poll"] },
  { id: "idle", title: "Asleep, or other", states: ["sleep", "stopped", "other"] },
  { id: "resting", title: "Idle, with nothing to do", states: [] },
];

export const RUNNING = 0;
export const RUNNABLE = 1;
const OTHER = 6;
/** Any kind of wait between two pieces of work. */
export const RESTING = 7;
/** The groups from this one on are often a thread with nothing to do. */
export const FIRST_IDLE = 4;

const GROUP_OF_STATE = new Map(
  GROUPS.flatMap((group, index) => group.states.map((state) => [state, index])),
);

/** @param {string} state */
export function groupOf(state, idle = false) {
  const group = GROUP_OF_STATE.get(state);
  return idle ? RESTING : group === undefined ? OTHER : group;
}
