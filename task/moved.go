package task

// Manners is HostOptions.
//
//go:fix inline
type Manners = HostOptions

// MannersFor is OptionsFor.
//
//go:fix inline
func (t *Task) MannersFor(host string) HostOptions { return t.OptionsFor(host) }
