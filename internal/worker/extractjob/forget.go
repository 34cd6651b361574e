package extractjob

import "time"

// idleTask is how long a worker keeps what it knows of a batch's task and its sites, after the batch's last job here.
const idleTask = 10 * time.Minute

// forgetIdle drops what is kept for batches that have ended. No later batch can use it, and a worker's memory
// would otherwise grow until it held cachedSites recipes.
func (r *Reader) forgetIdle(now time.Time) {
	if last := r.swept.Load(); now.Unix()-last < 10 || !r.swept.CompareAndSwap(last, now.Unix()) {
		return
	}
	idle := func(s *spec) bool {
		used := s.used.Load() // It is 0 for a moment in one that is new.
		return used > 0 && now.Sub(time.Unix(used, 0)) > idleTask
	}
	for _, key := range r.sites.Keys() {
		if idle(key.spec) {
			r.sites.Remove(key)
		}
	}
	for _, s := range r.specs.Values() {
		if idle(s) {
			r.specs.Remove(s.task)
			r.pinned.Remove(s.task)
		}
	}
}
