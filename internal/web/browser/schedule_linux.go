package browser

import "golang.org/x/sys/unix"

// scheduleAsBatch keeps a new browser's threads from interrupting one another at each message, which takes about a tenth
// off a page's cost where the cores are busy. Their share of the processor stays the same.
func scheduleAsBatch(pid int) {
	if attr, err := unix.SchedGetAttr(pid, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		attr.Policy = unix.SCHED_BATCH
		_ = unix.SchedSetAttr(pid, attr, 0) // the browser works without
	}
}
