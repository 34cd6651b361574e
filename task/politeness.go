package task

// Politeness holds the keys that say how a task treats the sites it visits.
type Politeness struct {
	// Rate limits requests per host over all workers, such as 5/s.
	Rate string `json:"rate,omitempty"`
}

func (p *Politeness) check(*Task) error { return nil }
