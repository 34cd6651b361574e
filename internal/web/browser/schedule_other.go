//go:build !linux

package browser

// scheduleAsBatch does nothing: only Linux has that policy.
func scheduleAsBatch(int) {}
