package browser

// Usage counts the pool's processes, the tabs that jobs hold, and the most that they may.
func (p *Pool) Usage() (browsers, tabs, maxTabs int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.leases), len(p.slots), cap(p.slots)
}
